// The two elements that explorer.py shows. They only draw; Python computes.
(() => {
  if (customElements.get("synergy-phrase")) return;
  const DARKEST = 12; // nats
  const fixed = (value) => value.toFixed(3).replace("-", "−");
  const make = (tag, className, ...children) => {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  };

  // A sentence with the pieces of its slot in bold, and each token shaded by its surprisal.
  function sentence({ sentence: text, spans, cuts, surprisal }) {
    const letters = [...text]; // Offsets count code points, as Python does.
    const stretch = (from, to) => {
      const edges = [from, ...spans.flat().map((at) => Math.min(Math.max(at, from), to)), to];
      const parts = edges.slice(1).map((end, i) => letters.slice(edges[i], end).join(""));
      return make("span", "", ...parts.map((part, i) => (i % 2 && part ? make("b", "slot", part) : part)));
    };
    const line = make("span", "sentence", stretch(0, cuts[0]));
    line.firstChild.title = "not scored";
    let [nats, done] = [0, cuts[0]];
    surprisal.forEach((value, i) => {
      nats += value;
      if (cuts[i + 2] === cuts[i + 1]) return; // A character that takes several tokens shows their sum.
      const token = stretch(done, cuts[i + 1]);
      token.style.background = `rgba(136, 120, 200, ${0.7 * Math.min(nats / DARKEST, 1)})`;
      token.title = `${nats.toFixed(2)} nats`;
      token.dataset.nats = nats.toFixed(1);
      line.append(token);
      [nats, done] = [0, cuts[i + 1]];
    });
    line.append(stretch(done, letters.length));
    return line;
  }

  function block(context, reduction, open) {
    const [p, q, r, s] = context[reduction];
    const fillers = [...context.fillers].sort((a, b) => b[reduction] - a[reduction]);
    const target = fillers.find((filler) => filler.role === "target");
    const rank = 1 + fillers.filter((filler) => filler[reduction] > target[reduction]).length;
    const details = make("details", "context", make("summary", "", sentence(target),
      make("span", "scores",
        make("b", "", `s = ${s > 0 ? "+" : ""}${fixed(s)}, ${s > 0 ? "" : "not "}synergistic`),
        make("span", "target", `log p ${fixed(p)}`),
        make("span", "first", `log q ${fixed(q)}`),
        make("span", "second", `log r ${fixed(r)}`),
        make("span", "", `rank ${rank} of ${fillers.length}`))));
    const item = (filler) => make("li", filler === target ? "own" : "", make("div", "",
      make("span", filler.role, context.pools[filler.role]), make("span", "score", fixed(filler[reduction])), sentence(filler)));
    details.addEventListener("toggle", () => details.append(make("ol", "ranking", ...fillers.map(item))), { once: true });
    return Object.assign(details, { open });
  }

  // One phrase's contexts.
  customElements.define("synergy-phrase", class extends HTMLElement {
    connectedCallback() {
      if (this.dataset.view) this.draw(JSON.parse(this.dataset.view));
    }

    draw({ contexts, reduction, model }) {
      const numbers = (this.numbers ??= Object.assign(make("input", ""), { type: "checkbox" }));
      const key = make("p", "key", `A token’s shade is its surprisal${model ? ` under ${model}` : ""}: `, make("span", "ramp", `0 to ${DARKEST} nats`),
        `. Open a sentence to rank every filler of its slot by log ${reduction} score. `, make("label", "", numbers, " Show the nats"));
      this.replaceChildren(...(contexts.length ? [key] : []), ...contexts.map((context, i) => block(context, reduction, i === 0)));
    }
  });

  // A choice of phrase and config, which the address holds. It fills the two blocks that follow it.
  customElements.define("synergy-explorer", class extends HTMLElement {
    connectedCallback() {
      const { configs, phrases, models } = JSON.parse(this.dataset.view);
      const select = (name) => Object.assign(make("select", "form-select"), { name });
      const [phrase, config, notice, view] = [select("phrase"), select("config"), make("p", "notice"), make("synergy-phrase", "")];
      const name = (parts) => parts.filter(Boolean).join(" · ");
      config.append(...configs.map((parts) => new Option(name(parts))));
      for (const label of new Set(phrases.map(([group]) => group))) {
        const options = phrases.flatMap(([group, text], index) => (group === label ? [new Option(text, index)] : []));
        phrase.append(Object.assign(make("optgroup", "", ...options), { label }));
      }
      notice.role = "status";
      this.replaceChildren(make("label", "", "Phrase ", phrase), make("label", "", configs[0][1] ? "Config " : "Model ", config), notice);

      const load = (src) => new Promise((resolve) => {
        const script = Object.assign(make("script", ""), { src, onload: () => resolve(script.data), onerror: () => resolve() });
        document.head.append(script);
      });
      const show = (message, values = [], contexts = [], reduction = "", topics = [], model = "") => {
        notice.textContent = message;
        document.querySelectorAll(".synergy-values output").forEach((cell, i) => {
          cell.textContent = values[i] ?? "–";
          cell.parentElement.hidden = cell.textContent === "–";
        });
        document.querySelector(".synergy-contexts").replaceChildren(make("ul", "synergy-topics", ...topics), view);
        view.draw({ contexts, reduction, model });
      };
      let latest;
      const follow = async () => {
        const wanted = (latest = Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
        const find = (rows, keys) => rows.findIndex((row) => keys.every((key, i) => (wanted[key] ?? row[i]) === row[i]));
        const [c, p] = [find(configs, ["model", "mode", "reduction"]), find(phrases, ["group", "phrase"])];
        [config.selectedIndex, phrase.value] = [c, p];
        if (p < 0) return show(`This study has no phrase “${name([wanted.group, wanted.phrase])}”. Choose one above.`);
        if (c < 0) return show(`This study has no config “${name([wanted.model, wanted.mode, wanted.reduction])}”. Choose one above.`);
        const [model, mode, reduction] = configs[c], file = `phrases/${models.indexOf(model)}-${phrases[p][2]}.js`;
        const data = await load(file);
        if (wanted !== latest) return;
        if (!data) return show(`The numbers for this phrase could not be loaded: the file ${file} must lie beside this page.`);
        const averaged = wanted.averaged ? `The point that you clicked is a mean over the models. These are ${model}’s own numbers; choose another model above.` : "";
        const contexts = data.contexts.filter((context) => context.medial || mode === "full");
        const none = mode && !contexts.length ? `This phrase has no sentence in the mode ${mode}.` : "";
        const [, text, , first, second] = phrases[p];
        const titles = [`Topics of “${text}” that its words lack`, `Topics of “${first}”`, `Topics of “${second}”`];
        const topics = data.topics.map((words, i) => make("li", "", make("b", "", `${titles[i]}: `), words || "none stands out"));
        const others = models.filter((other) => other !== model);
        const elsewhere = others.length && !(mode && topics.length) && configs.some((parts) => Boolean(parts[1]) !== Boolean(mode))
          ? `These are ${model}’s numbers. For the ${mode ? "measures of the phrase alone" : "sentences"}, choose another model above.` : "";
        show(averaged || none || elsewhere, data[`${mode} ${reduction}`], contexts, reduction, topics, model);
      };
      this.onchange = () => {
        const [model, mode, reduction] = configs[Math.max(config.selectedIndex, 0)], [group, text] = phrases[phrase.value || 0];
        location.hash = new URLSearchParams({ model, mode, reduction, group, phrase: text });
      };
      addEventListener("hashchange", follow);
      document.readyState === "loading" ? addEventListener("DOMContentLoaded", follow) : follow();
    }
  });
})();
