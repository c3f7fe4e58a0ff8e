// Shortcuts only: every page works without this.
"use strict";
{
  const ROWS =
    "main :is(.rows > li, .entries > li, .tiles > li, .types-grid > li, tbody > tr, summary)";

  function move(from, step) {
    const rows = [...document.querySelectorAll(ROWS)].filter((row) => row.checkVisibility());
    const row = rows[Math.max(rows.indexOf(from.closest(ROWS)) + step, 0)];
    if (row && !row.matches("summary")) row.tabIndex = -1;
    row?.focus();
  }

  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) target.form?.requestSubmit();
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    // A dialog that has just closed keeps the focus for a moment.
    if (target.closest("input, select, textarea, dialog[open]")) return;
    const control = [...document.querySelectorAll("[data-key]")].find(
      (it) => it.dataset.key === key,
    );
    if (control?.matches("input")) control.focus();
    else if (control) control.click();
    else if (key === "j" || key === "k") move(target, key === "j" ? 1 : -1);
    else if (key === "Enter" && target.matches("li, tr")) target.querySelector("a")?.click();
    else return;
    event.preventDefault();
  });
}
