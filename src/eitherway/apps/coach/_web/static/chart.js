// Draws each [data-coach-chart] over dates, as lines or as bars, in the stylesheet's colours.

const DAY = 86_400_000;
const MIN_DAYS = 28;

function draw() {
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  for (const element of document.querySelectorAll("[data-coach-chart]")) {
    const { kind, unit, series } = JSON.parse(element.dataset.coachChart);
    const isBars = kind === "bars";
    const times = series.flatMap(({ x }) => x.map(Date.parse));
    const values = series.flatMap(({ y }) => y);
    const [first, last] = [Math.min(...times), Math.max(...times)];
    const [lowest, highest] = [Math.min(...values), Math.max(...values)];
    // Left to itself, Plotly zooms in on a lone point until the axis shows milliseconds.
    const margin = Math.max(isBars ? 4 * DAY : DAY, (last - first) / 40, (MIN_DAYS * DAY - (last - first)) / 2);
    const headroom = Math.max(5, (highest - lowest) / 10);
    const shape = isBars ? { type: "bar", width: 5.5 * DAY } : { mode: "lines+markers", marker: { size: times.length < 30 ? 9 : 5 } };
    const axis = { fixedrange: true, automargin: true, zeroline: false, gridcolor: colour("line") };
    Plotly.react(element, series.map((one) => ({ ...shape, ...one })), {
      colorway: ["rule", "llm", "fallback"].map(colour),
      margin: { t: 4, r: 8, b: 0, l: 0 },
      paper_bgcolor: colour("surface"),
      plot_bgcolor: colour("surface"),
      font: { color: colour("quiet"), family: style.fontFamily, size: 12 },
      hovermode: "x unified",
      barmode: "stack",
      showlegend: !isBars || series.length > 1,
      legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
      xaxis: { ...axis, type: "date", showgrid: false, hoverformat: "%Y-%m-%d", range: [first - margin, last + margin] },
      yaxis: { ...axis, ticksuffix: ` ${unit}`, tickformat: ",~f", nticks: 6, range: isBars ? undefined : [lowest - headroom, highest + headroom] },
    }, { displayModeBar: false, responsive: true });
  }
}

draw();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
