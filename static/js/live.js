// Keeps a page current: the run's socket, and panels that fetch themselves again.
// A panel has data-live="URL". What the user has opened or focused in it must have an id.

const REFRESH_MS = 1000;
// A server that is silent for this long counts as lost. Later still, it is asked afresh.
const SILENCE_MS = 10_000;
const GIVE_UP_MS = 60_000;
const SOCKET = "socket";
const NOT_ALLOWED = 4403;
const stalePanels = new Set();
// The socket and the panels that cannot reach the server.
const lost = new Set();
const lastAnswers = new WeakMap();

function markStale(selector) {
  document.querySelectorAll(selector).forEach((panel) => stalePanels.add(panel));
}

function isInUse(panel) {
  const selection = getSelection();
  return !selection.isCollapsed && panel.contains(selection.anchorNode);
}

async function fetchPanel(panel, url) {
  const silence = setTimeout(() => setConnected(panel, false), SILENCE_MS);
  try {
    const signal = AbortSignal.timeout(GIVE_UP_MS);
    const response = await fetch(url, { headers: { "HX-Request": "true" }, signal });
    // A proxy answers for a server that has stopped.
    if (response.status >= 500) throw new Error(response.statusText);
    return [response, await response.text()];
  } finally {
    clearTimeout(silence);
  }
}

async function refresh(panel) {
  const url = panel.dataset.live;
  const [response, html] = await fetchPanel(panel, url);
  if (response.headers.has("HX-Redirect")) location.reload();
  if (response.status === 401) sessionEnded();
  if (isInUse(panel)) {
    stalePanels.add(panel);
    return;
  }
  if (!response.ok || url !== panel.dataset.live || html === lastAnswers.get(panel)) return;
  lastAnswers.set(panel, html);
  const folds = [...panel.querySelectorAll("details[id]")].map(({ id, open }) => [id, open]);
  const scrolled = panel.scrollTop;
  htmx.swap(panel, html, { swapStyle: "innerHTML", settleDelay: 0 });
  for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
  panel.scrollTop = scrolled;
  panel.dispatchEvent(new Event("refreshed"));
}

async function refreshForever() {
  markStale("[data-live][data-polls]");
  for (const panel of document.hidden ? [] : [...stalePanels]) {
    // One that polls is asked even so, to learn of a lost connection.
    if (isInUse(panel) && !("polls" in panel.dataset)) continue;
    stalePanels.delete(panel);
    try {
      await refresh(panel);
      setConnected(panel, true);
    } catch {
      stalePanels.add(panel);
      setConnected(panel, false);
    }
  }
  setTimeout(refreshForever, REFRESH_MS);
}

function setConnected(channel, connected) {
  if (connected) lost.delete(channel);
  else lost.add(channel);
  document.getElementById("disconnected").hidden = lost.size === 0;
}

htmx.config.wsReconnectDelay = (tries) => Math.min(250 * 2 ** tries, 4000);

document.addEventListener("htmx:wsOpen", ({ detail: { socketWrapper } }) => {
  const { seq, driven } = document.getElementById("cursor").dataset;
  const showsTree = Boolean(document.getElementById("below-root"));
  socketWrapper.send(JSON.stringify({ seq, driven, shows_tree: showsTree }));
});
document.addEventListener("htmx:wsClose", ({ detail: { event } }) => {
  if (event.code === NOT_ALLOWED) location.reload();
  setConnected(SOCKET, false);
});
document.addEventListener("htmx:wsAfterMessage", () => setConnected(SOCKET, true));

document.addEventListener("htmx:oobBeforeSwap", ({ detail: { target, fragment } }) => {
  if (target.id === "cursor" && !fragment.firstElementChild.isEqualNode(target)) {
    markStale("[data-live][data-follows-run]");
  }
});

markStale("[data-live]:empty");
refreshForever();
