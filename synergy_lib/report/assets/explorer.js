// <synergy-phrase>: one phrase's contexts, as `explorer.phrase_data` lays them out. It only draws; Python computes.
customElements.get("synergy-phrase") || customElements.define("synergy-phrase", class extends HTMLElement {
  connectedCallback() {
    if (this.dataset.view) this.draw(JSON.parse(this.dataset.view), this.dataset.reduction);
  }

  draw(contexts, reduction) {
    const DARKEST = 12; // nats
    const POOLS = { idiom: "the phrase", head: "same verb", noun: "same noun" };
    const fixed = (value) => value.toFixed(3).replace("-", "−");
    const make = (tag, className, ...children) => {
      const element = Object.assign(document.createElement(tag), { className });
      element.append(...children);
      return element;
    };

    const sentence = (context, filler) => {
      // Offsets count code points, as Python does.
      const [left, slot, right] = [context.left, filler.slot, context.right].map((part) => [...part]);
      const letters = [...left, ...slot, ...right];
      const piece = (from, to) => {
        const clip = (at) => Math.min(Math.max(at, from), to);
        const [a, b] = [clip(left.length), clip(left.length + slot.length)];
        const cut = (i, j) => letters.slice(i, j).join("");
        return make("span", "", cut(from, a), ...(b > a ? [make("b", "slot", cut(a, b))] : []), cut(b, to));
      };
      const line = make("span", "sentence", piece(0, filler.cuts[0]));
      line.firstChild.title = "not scored";
      let [nats, done] = [0, filler.cuts[0]];
      filler.surprisal.forEach((surprisal, i) => {
        nats += surprisal;
        // A character that takes several tokens shows their sum.
        if (filler.cuts[i + 2] === filler.cuts[i + 1]) return;
        const token = piece(done, filler.cuts[i + 1]);
        token.style.background = `rgba(136, 120, 200, ${0.7 * Math.min(nats / DARKEST, 1)})`;
        token.title = `${nats.toFixed(2)} nats`;
        line.append(token);
        [nats, done] = [0, filler.cuts[i + 1]];
      });
      line.append(letters.slice(done).join(""));
      return line;
    };

    const ranking = (context, fillers) => make("ol", "ranking", ...fillers.map((filler) =>
      make("li", filler.condition === "idiom" ? "target" : "", make("div", "",
        make("span", filler.condition, POOLS[filler.condition]),
        make("span", "score", fixed(filler[reduction])),
        sentence(context, filler)))));

    const block = (context, index) => {
      const [p, q, r, s] = context[reduction];
      const fillers = [...context.fillers].sort((a, b) => b[reduction] - a[reduction]);
      const target = fillers.find((filler) => filler.condition === "idiom");
      const details = make("details", "context", make("summary", "", sentence(context, target),
        make("span", "scores",
          make("b", "", `s = ${s > 0 ? "+" : ""}${fixed(s)}, ${s > 0 ? "" : "not "}synergistic`),
          make("span", "idiom", `log p ${fixed(p)}`),
          make("span", "head", `log q ${fixed(q)}`),
          make("span", "noun", `log r ${fixed(r)}`),
          make("span", "", `rank ${fillers.indexOf(target) + 1} of ${fillers.length}`))));
      details.addEventListener("toggle", () => details.append(ranking(context, fillers)), { once: true });
      details.open = index === 0;
      return details;
    };

    this.replaceChildren(
      make("p", "key", "A token’s shade is its surprisal: ", make("span", "ramp", `0 to ${DARKEST} nats`),
        `. Open a sentence to rank every filler of its slot by log ${reduction} score.`),
      ...contexts.map(block));
  }
});
