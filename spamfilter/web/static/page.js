// The page works without this. It posts forms in the background and patches in the answer, and adds keys and "select all".
const find = (selector, within = document) => within?.querySelector(selector);
const every = selector => [...document.querySelectorAll(selector)];
const ticked = () => every("[name=id]:checked");
const rowOf = element => element?.closest(".rows > [id]");
document.documentElement.classList.add("scripted");

// Actions go one at a time, in the order in which they were asked for.
let queue = Promise.resolve(), pending = 0;
function later(work) {
  document.body.ariaBusy = ++pending > 0;
  queue = queue.then(work).catch(reportError).finally(() => (document.body.ariaBusy = --pending > 0));
}
addEventListener("beforeunload", event => pending && event.preventDefault());

// Make a node like another. What has not changed stays, with its focus, its tick or its typed text.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!old.attributes) return (old.data = fresh.data);
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const kind = node => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`, spare = [...old.childNodes];
  const pairs = [...fresh.childNodes].map(child => {
    const at = spare.findIndex(each => kind(each) === kind(child));
    return [at < 0 ? child : spare.splice(at, 1)[0], child];
  });
  spare.forEach(node => old.removeChild(node));
  pairs.forEach(([kept, child], at) => {
    if (old.childNodes[at] !== kept) old.insertBefore(kept, old.childNodes[at] ?? null);
    patch(kept, child);
  });
}

// Patch in some parts of a screen, and say whether that worked. If the focus was in a row that goes, its neighbour gets it.
async function load(url, options, parts) {
  const answer = await fetch(url, options).catch(() => null);
  const page = answer && new DOMParser().parseFromString(await answer.text(), "text/html");
  if (!answer?.ok) {
    const textContent = find("main p", page)?.textContent ?? "The page has stopped, so that may not have been done.";
    find("#said").replaceChildren(Object.assign(document.createElement("p"), { className: "notice failure", textContent }));
    return false;
  }
  const focused = document.activeElement, row = rowOf(focused);
  const places = [focused, row, row?.nextElementSibling, row?.previousElementSibling, find("main")];
  parts.forEach(part => patch(find(part), find(part, page)));
  places.find(each => each?.isConnected).focus({ preventScroll: true });
  return true;
}

// Have the browser's Back and Reload return to this list as it is, and to this row.
function keepPlace(row) {
  history.replaceState(null, "", find("main").dataset.here + (row ? `#${row.id}` : ""));
}

function post(form, button) {
  const body = new URLSearchParams(new FormData(form, button)), row = rowOf(button);
  const action = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const selection = button?.closest(".selection") ? ticked() : [];
  const busy = [row, ...selection.map(rowOf)].filter(Boolean);
  if (selection.length && !rowOf(document.activeElement)) busy.at(-1).focus({ preventScroll: true });
  selection.forEach(box => (box.checked = false));
  busy.forEach(each => each.classList.add("busy"));
  showTicks();
  keepPlace(row);
  later(async () => {
    const isDone = await load(action, { method: "POST", body }, ["main", "#said"]);
    if (isDone && form.matches(".adding")) form.reset();
    if (!isDone) selection.forEach(box => (box.checked = true));
    busy.forEach(each => each.classList.remove("busy"));
    showTicks();
  });
}

document.addEventListener("submit", event => {
  if (event.target.method !== "post" || event.submitter?.formMethod === "dialog") return;
  event.preventDefault();
  post(event.target, event.submitter);
});

let leavingSince = 0; // a key that is meant for the next screen must not act on this one
document.addEventListener("click", event => {
  const link = event.target.closest("a[href]");
  if (event.target.closest(".close")) find("#said").replaceChildren();
  // The second click of a double click may land on a button that the first one has put there.
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  if (link && find("main[data-here]")) keepPlace(rowOf(link));
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || link.matches(".skip")) return;
  leavingSince = Date.now();
  if (pending) {
    event.preventDefault();
    leavingSince = Infinity;
    queue.then(() => link.click());
  }
});

function showTicks(event) {
  const all = find("#all"), boxes = every("[name=id]");
  if (!all) return;
  if (event?.target === all) boxes.forEach(box => (box.checked = all.checked));
  const count = ticked().length;
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && !all.checked;
  find("#ticked").textContent = count || "";
}
document.addEventListener("change", showTicks);

// Whether a row's subject is on the screen, and not under the selection's bar.
function isInSight(row) {
  const { top, bottom } = find(".subject", row).getBoundingClientRect();
  return bottom > find(".selection").getBoundingClientRect().bottom && top < innerHeight;
}

// Go to the next or the previous row, or else page or message.
function step(by) {
  const rows = every(".mail"), at = rows.indexOf(rowOf(document.activeElement));
  const row = at < 0 ? rows.find(isInSight) : rows[at + by];
  const onward = find(by > 0 ? "[rel=next]" : "[rel=prev]");
  if (row) {
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  } else if (onward) {
    if (rows.length) onward.hash = by > 0 ? "first" : "last";
    onward.click();
  }
}

document.addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input:not([type=checkbox])")) return;
  if (Date.now() - leavingSince < 3000) return;
  const row = event.target.closest(".mail"), onRow = event.target === row;
  const key = (onRow && { Enter: "o", ArrowDown: "j", ArrowUp: "k" }[event.key]) || event.key;
  const bound = within => find(`[aria-keyshortcuts="${CSS.escape(key)}"]`, within ?? null);
  const scope = ["s", "n"].includes(key) && ticked().length ? find(".selection") : row ?? find(".message");
  if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  else if (event.repeat) return;
  else if (key === "u") queue.then(() => (bound(scope) ?? bound(find("#said")))?.click());
  else if (key === "/" && bound(document)) bound(document).select();
  else if (key === "Escape") (bound(document) ?? find(".close"))?.click();
  else if (row && scope === row && bound(row) && !isInSight(row)) row.scrollIntoView({ block: "center" });
  else if (bound(scope)) bound(scope).click();
  else return;
  event.preventDefault();
});

addEventListener("pageshow", () => {
  leavingSince = 0;
  const name = location.hash.slice(1), end = every(".mail").at({ first: 0, last: -1 }[name] ?? Infinity);
  (end ?? document.getElementById(name))?.focus({ preventScroll: !end });
  showTicks();
});

// A large store's labels are checked in the background.
setInterval(() => !pending && find("[data-waiting]") && later(() => load(find("main").dataset.here, {}, ["main"])), 2000);
