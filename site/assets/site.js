// Draws figures as they come into view or before printing, and enlarges a gallery's panels.
(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const dataIn = (element) => JSON.parse(element.querySelector("script").textContent);
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const site = new URL("../../", document.currentScript.src);

  // Quarto points the site's title at its folder, which from a disk is a list of files.
  all(".sidebar-title a").forEach((title) => (title.href = new URL("index.html", site)));

  function drawInFull(holder, figure, name) {
    const canvas = holder.appendChild(make("div", { className: "canvas" })), layout = (figure.layout ??= {});
    if (layout.grid && canvas.clientWidth < 560) {
      Object.assign(layout.grid, { rows: layout.grid.columns, columns: 1 });
      layout.height *= 1.6;
    }
    if (canvas.clientWidth < 560) figure.data = figure.data.filter((trace) => trace.meta !== "wide");
    if (layout.yaxis?.ticktext && canvas.clientWidth < 560) (layout.xaxis ??= {}).nticks = 4;
    canvas.style.height = `${(layout.height ??= 420)}px`;
    Plotly.newPlot(canvas, figure.data, layout, { displayModeBar: false, responsive: true });
    const linked = (event) => event.points.find((point) => point.data.meta?.group);
    canvas.on("plotly_hover", (event) => canvas.classList.toggle("linked", Boolean(linked(event))));
    canvas.on("plotly_unhover", () => canvas.classList.remove("linked"));
    canvas.on("plotly_click", (event) => {
      const point = linked(event);
      const wanted = point && new URLSearchParams({ ...point.data.meta, phrase: point.customdata });
      if (wanted) location.href = new URL(`pages/explorer.html#${wanted}`, site);
    });
    const onclick = () => Plotly.downloadImage(canvas, { format: "svg", filename: name, width: 800, height: layout.height });
    holder.appendChild(make("div", { className: "downloads" })).append(make("button", { textContent: "SVG", onclick }));
  }

  function drawThumbnail(panel) {
    const figure = dataIn(panel), { layout } = figure;
    const button = panel.appendChild(make("button", { ariaLabel: `Enlarge ${panel.dataset.name}`, onclick: () => enlarge(panel) }));
    const canvas = button.appendChild(make("span", { className: "canvas" }));
    const size = { width: canvas.clientWidth, height: canvas.clientHeight, margin: { l: 12, r: 12, t: 6, b: 20 } };
    Object.assign(layout, size, { title: {}, showlegend: false, font: { ...layout.font, size: 10 } });
    Object.assign((layout.xaxis ??= {}), { title: {}, automargin: false, nticks: 3, tickangle: 0 });
    (layout.yaxis ??= {}).visible = false;
    figure.data = figure.data.filter((trace) => trace.mode !== "text");
    for (const trace of figure.data.filter((trace) => trace.x.length > 1 && trace.marker)) {
      trace.marker.size = trace.x.length > 40 ? 2.5 : 4;
      delete trace.error_x;
    }
    Plotly.newPlot(canvas, figure.data, layout, { staticPlot: true });
  }

  function enlarge(panel) {
    const dialog = make("dialog", { className: "zoom", ariaLabel: panel.dataset.name, onclose: () => dialog.remove() });
    const header = make("header"), holder = make("div", { className: "plot" });
    header.append(make("button", { textContent: "Close", onclick: () => dialog.close() }));
    dialog.append(header, holder);
    dialog.onclick = (event) => event.target === dialog && dialog.close();
    document.body.append(dialog);
    dialog.showModal();
    drawInFull(holder, dataIn(panel), panel.dataset.name);
  }

  const waiting = new Set(all(".plot"));
  function draw(plot) {
    if (!waiting.delete(plot)) return;
    if (plot.closest(".gallery")) drawThumbnail(plot);
    else drawInFull(plot, dataIn(plot), plot.dataset.name);
  }

  function start() {
    // A task for each, so that the page stays responsive.
    const inView = (entries) => entries.forEach((entry) => entry.isIntersecting && setTimeout(draw, 0, entry.target));
    const watcher = new IntersectionObserver(inView, { rootMargin: "300px" });
    waiting.forEach((plot) => watcher.observe(plot));
    // Printing does not wait for a figure to be drawn again, so each is shrunk to the paper as it is.
    addEventListener("beforeprint", () => {
      waiting.forEach(draw);
      all(".canvas").forEach((canvas) => canvas.style.setProperty("--fit", Math.min(1, 640 / canvas.querySelector("svg").width.baseVal.value)));
    });
  }
  if (waiting.size) document.head.append(make("script", { src: new URL("pages/plotly.min.js", site), onload: start }));
})();
