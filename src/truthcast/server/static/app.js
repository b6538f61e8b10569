// Conveniences only: every page works without this, with times in UTC.

const localTime = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});
for (const time of document.querySelectorAll("time")) time.textContent = localTime.format(new Date(time.dateTime));

// An invitation's token follows the #, which a browser never sends, so no log can hold it.
function takeInvitation() {
  const box = document.getElementById("token");
  if (box && location.hash) {
    box.value = location.hash.slice(1);
    history.replaceState(null, "", location.pathname);
  }
}
takeInvitation();
addEventListener("hashchange", takeInvitation);

addEventListener("submit", (event) => {
  const form = event.target, question = event.submitter?.dataset.confirm;
  // A second tap would replace the only page that shows a new token.
  const repeated = Date.now() - form.dataset.sentAt < 3000;
  if (repeated || (question && !confirm(question))) return event.preventDefault();
  form.dataset.sentAt = Date.now();
});
