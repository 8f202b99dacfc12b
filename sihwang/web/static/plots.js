// Draws each .plot from its data-figure, in the colours of the current theme.
const dark = matchMedia("(prefers-color-scheme: dark)");

async function draw(plot) {
  const style = getComputedStyle(plot);
  const colour = (_, value) => {
    const name = typeof value === "string" && /^var\((--\w+)\)$/.exec(value);
    return (name && style.getPropertyValue(name[1]).trim()) || value;
  };
  const { data, layout } = JSON.parse(plot.dataset.figure, colour);
  layout.font.family = style.fontFamily;
  // A finger on a chart must still scroll the page.
  layout.dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
  await Plotly.react(plot, data, layout, { responsive: true, displayModeBar: false, showTips: false });
  plot.classList.add("drawn");
}

const drawAll = () => document.querySelectorAll(".plot").forEach(draw);
dark.addEventListener("change", drawAll);
drawAll();
