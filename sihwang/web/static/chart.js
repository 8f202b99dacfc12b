// A tap reads a day without this. It lets a finger slide along the chart.
const readings = document.querySelector(".readings");
readings.addEventListener("pointermove", ({ clientX, clientY }) => {
  const day = document.elementFromPoint(clientX, clientY);
  if (day?.parentElement === readings && !document.activeElement.matches("input")) day.focus({ preventScroll: true });
});
