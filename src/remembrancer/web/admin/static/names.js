// Suggests names as one types into "Go to a name".

const form = document.querySelector("form.naming");
if (form) {
  const field = form.elements.entity;
  const list = form.querySelector(".suggestions");
  let asking = null;

  const query = (entity) => new URLSearchParams({ ...Object.fromEntries(new FormData(form)), entity });
  const linkTo = (name) => Object.assign(document.createElement("a"), { href: `${form.action}?${query(name)}`, textContent: name });

  field.addEventListener("input", async () => {
    asking?.abort();
    asking = new AbortController();
    try {
      const answer = await fetch(`/admin/name-suggestions?${query(field.value)}`, { signal: asking.signal });
      list.replaceChildren(...(await answer.json()).map(linkTo));
    } catch {
      // A later key overtook it, or the sign-in has ended. Enter still works.
    }
  });

  form.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || (!step && event.key !== "Escape")) return;
    event.preventDefault();
    const stops = [field, ...list.children];
    stops.at(step ? (stops.indexOf(event.target) + step) % stops.length : 0).focus();
    if (!step) list.replaceChildren();
  });

  addEventListener("click", ({ target }) => form.contains(target) || list.replaceChildren());
}
