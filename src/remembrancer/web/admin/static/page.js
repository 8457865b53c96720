// Small comforts. Every page works without them.

const here = new URL(location);
if (here.searchParams.has("done")) {
  // So that reloading does not show the notice again.
  here.searchParams.delete("done");
  history.replaceState(null, "", here);
}

// On a phone the views scroll sideways.
const views = document.querySelector(".side nav");
const current = views?.querySelector("[aria-current]");
if (current) views.scrollLeft = current.offsetLeft - (views.clientWidth - current.clientWidth) / 2;

addEventListener("keydown", (event) => {
  const field = event.target.closest("textarea, select, input:not([type=checkbox], [type=radio])");
  const withControl = event.ctrlKey || event.metaKey;
  const search = document.querySelector("[type=search]");
  if (event.key === "/" && !field && !withControl && search) {
    event.preventDefault();
    search.select();
  } else if (event.key === "Enter" && withControl && field?.matches("textarea")) {
    field.form?.requestSubmit();
  } else if (event.key === "Escape") {
    document.querySelector(".switcher")?.removeAttribute("open");
  }
});

addEventListener("click", async (event) => {
  if (!event.target.closest(".switcher")) document.querySelector(".switcher")?.removeAttribute("open");
  if (event.target.closest("[data-back]") && history.length > 1) {
    // Going back brings what was typed back with it.
    event.preventDefault();
    history.back();
  }
  const copy = event.target.closest("[data-copied]");
  if (copy) {
    const text = copy.previousElementSibling;
    getSelection().selectAllChildren(text);
    // There is no clipboard on plain HTTP, where the selection has to do.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(text.textContent);
    copy.textContent = copy.dataset.copied;
  }
});

addEventListener("toggle", ({ target }) => {
  if (target.open) target.querySelector("textarea, input:not([type=hidden])")?.focus();
}, true);

// A second click must not save twice.
addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.target.hasAttribute("aria-busy")) event.preventDefault();
  event.target.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.removeAttribute("aria-busy");
  // After going back, the browser restores what was typed. Unfold it.
  setTimeout(() => {
    for (const field of document.querySelectorAll("details textarea")) {
      if (field.value !== field.defaultValue) field.closest("details").open = true;
    }
  });
});
