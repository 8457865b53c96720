// Small comforts. Every page works without them.

const here = new URL(location);
if (here.searchParams.has("done")) {
  // So that reloading does not show the notice again.
  for (const name of ["done", "n", "undo"]) here.searchParams.delete(name);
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
  if (event.key === "/" && !field && !withControl) {
    event.preventDefault();
    if (search) search.select();
    else document.getElementById("to-search")?.click();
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
  // Not when a draft opened it, which would scroll the page.
  if (target.open && !target.querySelector(".draft")) target.querySelector("textarea, input:not([type=hidden])")?.focus();
}, true);

// Offers the browser's time zone if its clocks differ from the account's, now or in half a year.
const offer = document.querySelector("[data-zone]");
if (offer) {
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const [key, pair] = ["remembrancer zone declined", `${offer.dataset.zone} ${own}`];
  const moments = [0, 182].map((days) => new Date(Date.now() + days * 86_400_000));
  const clocks = (timeZone) => moments.map((each) => each.toLocaleString("en", { timeZone })).join();
  offer.querySelector("b").textContent = offer.elements.timezone.value = own;
  offer.querySelector("[type=button]").addEventListener("click", () => {
    localStorage.setItem(key, pair);
    offer.hidden = true;
  });
  try {
    offer.hidden = localStorage.getItem(key) === pair || clocks(own) === clocks(offer.dataset.zone);
  } catch {
    // The browser does not know one of the two zones.
  }
}
