// Choosing a day goes there at once. A typed date waits for Enter, since each keystroke is a change.
for (const input of document.querySelectorAll(".day-picker input[type=date]")) {
  let typing = false;
  input.addEventListener("keydown", (event) => {
    typing = event.key !== " ";
    if (event.key === "Enter") input.form.requestSubmit();
  });
  input.addEventListener("pointerdown", () => (typing = false));
  input.addEventListener("change", () => typing || input.form.requestSubmit());
  // Going back must show the page's own day, not the one that was chosen from it.
  addEventListener("pageshow", () => input.form.reset());
}
