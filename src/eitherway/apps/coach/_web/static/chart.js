// Draws each [data-coach-chart] over dates, as lines or as bars, in the stylesheet's colours.

function draw() {
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  for (const element of document.querySelectorAll("[data-coach-chart]")) {
    const { kind, unit, series } = JSON.parse(element.dataset.coachChart);
    const shape = kind === "bars" ? { type: "bar" } : { mode: "lines+markers", marker: { size: 5 } };
    const axis = { fixedrange: true, automargin: true, zeroline: false, gridcolor: colour("line") };
    Plotly.react(element, series.map((one) => ({ ...shape, ...one })), {
      colorway: ["rule", "llm", "fallback"].map(colour),
      margin: { t: 4, r: 8, b: 0, l: 0 },
      paper_bgcolor: colour("surface"),
      plot_bgcolor: colour("surface"),
      font: { color: colour("quiet"), family: style.fontFamily, size: 12 },
      hovermode: "x unified",
      barmode: "stack",
      showlegend: kind !== "bars" || series.length > 1,
      legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
      xaxis: { ...axis, type: "date", showgrid: false, hoverformat: "%Y-%m-%d" },
      yaxis: { ...axis, ticksuffix: ` ${unit}`, tickformat: ",~f", nticks: 6 },
    }, { displayModeBar: false, responsive: true });
  }
}

draw();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
