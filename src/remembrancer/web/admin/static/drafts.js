// Keeps what is typed until it is saved or discarded. It lasts as long as the tab, so no copy outlives an erase for long.

const PREFIX = "remembrancer draft ";
const own = `${PREFIX}${JSON.stringify(document.querySelector("[data-user]")?.dataset.user)} `;
const keyOf = (form) => own + form.dataset.draft;
const stored = (prefix) => Object.keys(sessionStorage).filter((key) => key.startsWith(prefix));
const forms = () => [...document.querySelectorAll("form[data-draft]")];
const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

function changed(form) {
  const fields = form.querySelectorAll("textarea, select, input:not([type=hidden], [type=radio], [type=checkbox])");
  const first = (field) => field.defaultValue ?? (field.querySelector("[selected]") ?? field.options[0]).value;
  return [...fields].filter((field) => field.value !== first(field));
}

function keep(form) {
  const values = Object.fromEntries(changed(form).map((field) => [field.name, field.value]));
  if (!Object.keys(values).length) return sessionStorage.removeItem(keyOf(form));
  // With the version that it was based on, so that saving it later cannot overwrite a newer text unseen.
  const draft = { values, version: form.elements.version?.value, address: location.pathname + location.search };
  sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
}

function restore(form, { values, version }) {
  for (const [name, value] of Object.entries(values)) if (form.elements[name]) form.elements[name].value = value;
  // It was saved after all, and only the answer was lost.
  if (!changed(form).length) return sessionStorage.removeItem(keyOf(form));
  if (form.elements.version) {
    form.dataset.storedVersion = form.elements.version.value;
    form.elements.version.value = version;
  }
  form.closest("details")?.setAttribute("open", "");
  form.prepend(fromTemplate("draft-here"));
}

function discard(form) {
  sessionStorage.removeItem(keyOf(form));
  form.reset();
  if ("storedVersion" in form.dataset) form.elements.version.value = form.dataset.storedVersion;
  for (const note of form.querySelectorAll(".draft, .refusal")) note.remove();
  form.closest("details")?.removeAttribute("open");
}

// Its form is on another page, or gone. The text can be read here in either case.
function remind(key, { values, address }) {
  const note = fromTemplate("draft-elsewhere");
  const text = Object.values(values).join("\n");
  note.querySelector("b").textContent = text.slice(0, 200);
  note.querySelector(".text").textContent = text;
  note.querySelector("a").href = address;
  note.querySelector("button").addEventListener("click", () => {
    sessionStorage.removeItem(key);
    note.remove();
  });
  document.querySelector("main").prepend(note);
}

for (const key of stored(own)) {
  const [form, draft] = [forms().find((each) => keyOf(each) === key), JSON.parse(sessionStorage.getItem(key))];
  if (form) restore(form, draft);
  else remind(key, draft);
}

addEventListener("input", ({ target }) => target.form?.dataset.draft && keep(target.form));

addEventListener("saved", ({ target: form }) => {
  if (form.dataset.draft) sessionStorage.removeItem(keyOf(form));
  const ids = form.dataset.erases?.split(" ") ?? [];
  const namespace = form.querySelector("[data-erases-namespace]")?.dataset.erasesNamespace;
  for (const key of stored(own)) {
    const isErased = ids.some((id) => key.includes(id)) || (namespace && key.startsWith(`${own}${namespace} `));
    if (isErased) sessionStorage.removeItem(key);
  }
});

// Closing the tab would end the drafts, so the browser asks first. Moving about within the page does not.
let isStaying = false;
function stay() {
  isStaying = true;
  setTimeout(() => (isStaying = false), 1000);
}
addEventListener("leaving", stay);
addEventListener("beforeunload", (event) => !isStaying && stored(own).length && event.preventDefault());

addEventListener("submit", ({ target }) => {
  stay();
  if (target.matches("[data-signs-out]")) for (const key of stored(PREFIX)) sessionStorage.removeItem(key);
});

addEventListener("click", ({ target }) => {
  if (target.closest("a[href]")) stay();
  const { form, dataset } = target;
  if (!("discard" in dataset)) return;
  if (form.dataset.draft) discard(form);
  if (dataset.discard !== "reload") return;
  stay();
  location.reload();
});
