// Draws each [data-chart] as stacked bars, in the stylesheet's colours.

function draw() {
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  for (const element of document.querySelectorAll("[data-chart]")) {
    const { labels, series, percent, legend } = JSON.parse(element.dataset.chart);
    const bars = series.map(({ name, values, colour: key }) => (
      { type: "bar", name, x: labels, y: values, marker: { color: colour(key) } }
    ));
    if (percent) {
      // A pale bar fills each step that had calls, so that 0% does not look like idle time.
      const rest = series[0].values.map((share) => (share === null ? null : 100 - share));
      bars.push({ type: "bar", x: labels, y: rest, hoverinfo: "skip", marker: { color: colour("line") } });
    }
    const tallest = Math.max(...labels.map((_, i) => series.reduce((sum, s) => sum + s.values[i], 0)));
    const scale = percent ? { range: [0, 100], dtick: 25, ticksuffix: "%" } : { dtick: tallest < 5 ? 1 : undefined };
    const axis = { fixedrange: true, automargin: true, zeroline: false, ticklabelstandoff: 4 };
    Plotly.react(element, bars, {
      barmode: "stack",
      bargap: 0.25,
      margin: { t: 4, r: 16, b: 0, l: 0 },
      paper_bgcolor: colour("surface"),
      plot_bgcolor: colour("surface"),
      font: { color: colour("quiet"), family: style.fontFamily, size: 12 },
      hovermode: "x unified",
      showlegend: legend,
      legend: { orientation: "h", traceorder: "normal", x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
      xaxis: { ...axis, type: "category", tickangle: 0, nticks: Math.floor(element.clientWidth / (35 + 7 * labels[0].length)) },
      yaxis: { ...axis, gridcolor: colour("line"), nticks: 5, ...scale },
    }, { displayModeBar: false, responsive: true });
  }
}

draw();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
