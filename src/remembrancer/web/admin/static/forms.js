// Sends forms without leaving the page, so that a refusal appears beside what was typed.

const main = document.querySelector(".shell main");
const SCROLL = "remembrancer scroll";
const NOTICE = ["done", "n", "undo", "left"];
// A form with none of these is a lone button, which has no room for a note.
const FIELDS = "textarea, input:not([type=hidden]), [name=version]";
// What the page held before an answer took its place.
let covered = null;

const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

function place(address) {
  const url = new URL(address, location);
  for (const name of NOTICE) url.searchParams.delete(name);
  return `${url.pathname}?${url.searchParams}`;
}

function fields(form, submitter) {
  const data = new FormData(form, submitter);
  // The server reads only so many fields.
  if (data.has("ids")) data.set("ids", data.getAll("ids").join(" "));
  return form.enctype === "multipart/form-data" ? data : new URLSearchParams(data);
}

function refuse(form, submitter, note) {
  const home = submitter?.closest("[data-refusals]") ?? (form.querySelector(FIELDS) && form);
  (home || document.body).append(note);
  note.classList.toggle("floating", !home);
  note.scrollIntoView({ block: "nearest" });
}

function go(address) {
  dispatchEvent(new Event("leaving"));
  if (place(address) !== place(location)) return location.assign(address);
  sessionStorage.setItem(SCROLL, covered?.scroll ?? scrollY);
  // The same address with an anchor would not be loaded again.
  history.replaceState(null, "", address.split("#")[0]);
  location.reload();
}

// An answer that is a page. Reloading it then asks for `address`, and sends nothing a second time.
function cover(page, address) {
  covered ??= { nodes: [...main.childNodes], title: document.title, scroll: scrollY };
  history.pushState({ covering: true }, "", address ?? location);
  main.replaceChildren(...page.querySelector("main").childNodes);
  document.title = page.title;
  document.querySelector(".toast")?.remove();
  main.focus();
  scrollTo(0, 0);
}

async function send(form, submitter) {
  const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const options = { method: "POST", body: fields(form, submitter), headers: { "X-Scripted": "1" }, redirect: "manual" };
  const answer = await fetch(address, options);
  if (answer.type === "opaqueredirect") return refuse(form, submitter, fromTemplate("signed-out"));
  if (answer.status === 204) {
    form.dispatchEvent(new Event("saved", { bubbles: true }));
    go(answer.headers.get("Location"));
    return "leaving";
  }
  const page = parsed(await answer.text());
  if (answer.ok) return cover(page, answer.headers.get("Content-Location"));
  refuse(form, submitter, page.querySelector(".refusal") ?? fromTemplate("unreachable"));
}

addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post") return;
  // A second click must not save twice.
  if (form.hasAttribute("aria-busy")) return event.preventDefault();
  form.setAttribute("aria-busy", "true");
  // Signing in, signing out and consenting end in redirects that only the browser can follow.
  if (!main || form.matches("[data-signs-out]")) return;
  event.preventDefault();
  for (const note of document.querySelectorAll(".refusal")) note.remove();
  const outcome = await send(form, submitter).catch(() => refuse(form, submitter, fromTemplate("unreachable")));
  if (outcome !== "leaving") form.removeAttribute("aria-busy");
});

addEventListener("click", ({ target }) => {
  if (target.matches(".floating, .floating p")) target.closest(".floating").remove();
  if (!target.dataset.version) return;
  // The person has now seen the text that theirs replaces.
  target.form.elements.version.value = target.dataset.version;
  target.form.requestSubmit();
});

addEventListener("popstate", ({ state }) => {
  if (!covered || state?.covering) return;
  main.replaceChildren(...covered.nodes);
  document.title = covered.title;
  scrollTo(0, covered.scroll);
  covered = null;
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.removeAttribute("aria-busy");
  const scroll = sessionStorage.getItem(SCROLL);
  sessionStorage.removeItem(SCROLL);
  if (scroll) scrollTo(0, Number(scroll));
});
