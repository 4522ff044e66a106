# %% [markdown]
# # Methods and provenance
#
# ## Methods
#
# This paragraph is computed from the sweep. `synergy export` saves it with its references.

# %%
import html

import pandas as pd
from _methods import methods
from _parts import counted, failures, group_key, origin, replications
from markdown_it import MarkdownIt

import synergy_lib as sl
from synergy_lib.report.display import say, table, text

results = sl.Results()
manifest = results.manifest

# %% tags=["methods"]
say(methods(results))

# %% [markdown]
# ## The run

# %%
date = f", which finished on {text(manifest['date'])}" if manifest["date"] else ""
say(f"These are the results of the sweep *{text(results.folder.name)}*{date}.")
for sweep in replications(results).values():
    if sweep is not results:
        path, digest = (sweep.manifest["datasets"][sweep.groups[0]][key] for key in ("path", "sha256"))
        say(
            f"The [replication page](replication.ipynb) also draws on the sweep *{text(sweep.folder.name)}*, "
            f"of {text(path)} (SHA-256 `{digest}`)."
        )
failures(results)

# %%
for name, model in manifest["models"].items():
    details = "; ".join(f"{key.replace('_', ' ')}: {value}" for key, value in model.items() if value)
    say(f"**{text(name)}.** {text(details)}.")
for name, readouts in manifest["readouts"].items():
    if credits := dict.fromkeys(each["credit"] for each in readouts):
        fitted = [f"{', '.join(e['name'] for e in readouts if e['credit'] == c)}: {c}" for c in credits]
        say(f"**The data of {text(name)}’s readouts.** {text(' '.join(fitted))}")
versions = ", ".join(f"{name} {version}" for name, version in manifest["packages"].items())
say(f"**Software.** {text(versions)}.")

# %% [markdown]
# ## Data

# %%
for number, (group, dataset) in enumerate(manifest["datasets"].items(), start=1):
    say(f"{group_key(results, group)} comes from {origin(results, group)}, SHA-256 `{dataset['sha256']}`.")
    if left_out := dataset["left_out"]:
        shown = " The first 50 follow, and the manifest lists them all." if left_out[50:] else ""
        say(f"{counted(len(left_out), 'row')} of it could not be used.{shown}")
        table(pd.DataFrame(left_out[:50]), f"left-out-{number}", "Rows that were left out.")
for warning in manifest["warnings"]:
    say(text(warning))

# %%
if card := manifest["data_card"]:
    # Without the HTML, images and links that could reach outside the site.
    markup = MarkdownIt("js-default").disable(["image", "link", "autolink"]).render(card)
    markup = markup.replace("`", "&#96;")
    say(f'<div class="data-card" html-table-processing="none">\n\n```{{=html}}\n{markup}\n```\n\n</div>')
else:
    say("These datasets came without a data card.")

# %%
whole = html.escape((results.folder / "manifest.json").read_text())
summary = "<summary>manifest.json, with the params in full</summary>"
say(f"``````{{=html}}\n<details>{summary}<pre>{whole}</pre></details>\n``````")
