// Shortcuts only: every page works without this.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const control = [...document.querySelectorAll("[data-key]")].find(
    (element) => element.dataset.key === event.key,
  );
  const step = { j: 1, k: -1 }[event.key];
  if (control) {
    control.matches("input") ? control.select() : control.click();
    control.focus();
  } else if (step) {
    const rows = [...document.querySelectorAll("main li:has(a)")].filter((row) =>
      row.checkVisibility(),
    );
    const at = rows.indexOf(event.target.closest("li"));
    rows[Math.max(at + step, 0)]?.querySelector("a").focus();
  } else return;
  event.preventDefault();
});
