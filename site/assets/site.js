// Draws figures as they come into view, enlarges gallery panels, and runs the explorer page.
(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const dataIn = (element) => JSON.parse(element.querySelector("script").textContent);
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const load = (src) => new Promise((resolve, reject) => {
    const script = make("script", { src, onload: () => resolve(script.data), onerror: reject });
    document.head.append(script);
  });

  let plotly;
  async function draw(canvas, figure, staticPlot = false) {
    await (plotly ??= load("assets/plotly.min.js"));
    await Plotly.newPlot(canvas, figure.data, figure.layout, { displayModeBar: false, responsive: !staticPlot, staticPlot });
  }

  async function drawInFull(holder, figure, name) {
    const canvas = holder.querySelector(".canvas"), layout = (figure.layout ??= {});
    if (layout.grid && canvas.clientWidth < 560) {
      Object.assign(layout.grid, { rows: layout.grid.columns, columns: 1 });
      layout.height *= 1.6;
    }
    if (layout.yaxis?.ticktext && canvas.clientWidth < 560) (layout.xaxis ??= {}).nticks = 4;
    canvas.style.height = `${(layout.height ??= 420)}px`;
    await draw(canvas, figure);
    const linked = (event) => event.points.find((point) => point.data.meta?.group);
    canvas.on("plotly_hover", (event) => canvas.classList.toggle("linked", Boolean(linked(event))));
    canvas.on("plotly_unhover", () => canvas.classList.remove("linked"));
    canvas.on("plotly_click", (event) => {
      const point = linked(event);
      if (point) location.href = `explorer.html#${new URLSearchParams({ ...point.data.meta, phrase: point.customdata })}`;
    });
    const onclick = () => Plotly.downloadImage(canvas, { format: "svg", filename: name, width: 800, height: layout.height });
    const links = make("div", { className: "downloads" });
    links.append(make("button", { textContent: "SVG", onclick }));
    holder.append(links);
  }

  function drawThumbnail(panel) {
    const figure = dataIn(panel), { layout } = figure, canvas = panel.querySelector(".canvas");
    const size = { width: canvas.clientWidth, height: canvas.clientHeight, margin: { l: 32, r: 8, t: 6, b: 20 } };
    Object.assign(layout, size, { showlegend: false, font: { ...layout.font, size: 10 } });
    for (const axis of [layout.xaxis, layout.yaxis]) Object.assign(axis, { title: {}, automargin: false, nticks: 4, tickangle: 0 });
    if (layout.yaxis.ticktext) [layout.yaxis.visible, layout.margin.l, layout.xaxis.nticks] = [false, 12, 3];
    figure.data = figure.data.filter((trace) => trace.mode !== "text");
    for (const trace of figure.data) {
      if (trace.x.length > 1 && trace.marker) trace.marker.size = trace.x.length > 40 ? 2.5 : 4;
      delete trace.error_x;
    }
    return draw(canvas, figure, true);
  }

  function enlarge(panel) {
    const dialog = make("dialog", { className: "zoom", ariaLabel: panel.title, onclose: () => dialog.remove() });
    const header = make("header"), holder = make("figure", { className: "plot" });
    header.append(make("b", { textContent: panel.title }), make("button", { textContent: "Close", onclick: () => dialog.close() }));
    holder.append(make("div", { className: "canvas" }));
    dialog.append(header, holder);
    dialog.onclick = (event) => event.target === dialog && dialog.close();
    document.body.append(dialog);
    dialog.showModal();
    drawInFull(holder, dataIn(panel), panel.dataset.name);
  }

  // One at a time, with a pause between them, so that the page stays responsive.
  let queue = Promise.resolve();
  const watcher = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      const job = () => target.matches(".panel") ? drawThumbnail(target) : drawInFull(target, dataIn(target), target.dataset.name);
      queue = queue.then(job).catch(reportError).then(() => new Promise((resolve) => setTimeout(resolve)));
    }
  }, { rootMargin: "300px" });
  all(".plot, .panel").forEach((element) => watcher.observe(element));
  all(".panel").forEach((panel) => (panel.onclick = () => enlarge(panel)));

  const form = document.querySelector("#explorer");
  if (!form) return;
  const { configs, phrases, models } = dataIn(form), { config, phrase } = form.elements;
  config.append(...configs.map((parts) => new Option(parts.join(" · "))));
  for (const [group, label] of [["idiom", "Idioms"], ["nonidiom", "Literal phrases"]]) {
    const list = make("optgroup", { label });
    list.append(...phrases.flatMap(([g, text], index) => (g === group ? [new Option(text, index)] : [])));
    phrase.append(list);
  }

  let latest;
  async function follow() {
    const wanted = (latest = Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
    const find = (rows, keys) => Math.max(0, rows.findIndex((row) => keys.every((key, i) => (wanted[key] ?? row[i]) === row[i])));
    config.selectedIndex = find(configs, ["model", "mode", "reduction"]);
    phrase.value = find(phrases, ["group", "phrase"]);
    const [model, mode, reduction] = configs[config.selectedIndex];
    const { contexts, values } = await load(`phrases/${models.indexOf(model)}-${phrase.value}.js`);
    if (wanted !== latest) return;
    all(".values dd").forEach((cell, i) => (cell.textContent = values[`${mode} ${reduction}`][i]));
    document.querySelector("synergy-phrase").draw(contexts.filter((c) => c.medial || mode === "full"), reduction);
  }
  form.onchange = () => {
    const [model, mode, reduction] = configs[config.selectedIndex], [group, text] = phrases[phrase.value];
    location.hash = new URLSearchParams({ model, mode, reduction, group, phrase: text });
  };
  addEventListener("hashchange", follow);
  follow();
})();
