// Ticking many rows: a whole page, or a stretch with Shift.

const form = document.querySelector("form.tidy:has(.tidy-bar)");
if (form) {
  const rows = [...form.querySelectorAll("[name=ids]")];
  const page = form.querySelector("[data-tick-all]");
  const everything = form.querySelector("[name=everything]");
  const count = form.querySelector("[data-ticked]");
  let last = null;

  const show = () => {
    const ticked = rows.filter((row) => row.checked).length;
    page.checked = ticked === rows.length;
    page.indeterminate = ticked > 0 && !page.checked;
    // Taking one out means that the person no longer wants them all.
    if (everything && !page.checked) everything.checked = false;
    count.textContent = ticked && !everything?.checked ? count.dataset.ticked.replace("{n}", ticked) : "";
  };

  form.addEventListener("click", ({ target, shiftKey }) => {
    const at = rows.indexOf(target);
    if (target === page || target === everything) for (const row of rows) row.checked = target.checked;
    else if (at < 0) return;
    else if (shiftKey && last !== null) {
      for (const row of rows.slice(Math.min(at, last), Math.max(at, last) + 1)) row.checked = target.checked;
    }
    last = at < 0 ? null : at;
    show();
  });

  form.addEventListener("keydown", ({ key, target, isComposing }) => {
    if (key === "Enter" && !isComposing && target.matches(".ask input")) target.closest(".ask").querySelector(".primary").click();
  });

  page.closest("label").hidden = false;
  addEventListener("pageshow", () => setTimeout(show));
}
