// Conveniences for every page. Each works without this, with times in UTC.

const localTime = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = localTime.format(new Date(time.dateTime));
}
showLocalTimes(document);

// Another page, or the answer to a form, without leaving this one. Null if the server does not answer.
async function fetchPage(address, fields) {
  const sending = fields ? { method: "POST", body: new URLSearchParams(fields) } : {};
  try {
    const response = await fetch(address, { ...sending, signal: AbortSignal.timeout(20_000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    showLocalTimes(page);
    return page;
  } catch {
    return null;
  }
}

// An invitation's token follows the #, which a browser never sends, so no log can hold it.
async function takeInvitation() {
  const box = document.getElementById("token");
  if (!box || !location.hash || location.hash === "#content") return;
  box.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  const page = await fetchPage("/invitation", new FormData(box.form));
  const welcome = page?.getElementById("welcome");
  if (!welcome) return;
  document.title = page.title;
  document.querySelector("h1").replaceWith(page.querySelector("h1"));
  for (const id of ["welcome", "explanation"]) document.getElementById(id).replaceWith(page.getElementById(id));
  box.closest("label").hidden = "valid" in welcome.dataset;
  if (!("valid" in welcome.dataset)) box.value = "";
}
takeInvitation();
addEventListener("hashchange", takeInvitation);

addEventListener("submit", (event) => {
  const form = event.target, question = event.submitter?.dataset.confirm;
  // A second tap would replace the only page that shows a new token.
  const repeated = Date.now() - form.dataset.sentAt < 3000;
  if (repeated || (question && !confirm(question))) return event.preventDefault();
  if (!("inPlace" in form.dataset)) form.dataset.sentAt = Date.now();
}, { capture: true });
