// What a forecaster has typed and not saved, kept in this browser until it is saved or they sign out.

const DRAFT = "truthcast-draft ", SIGNED_IN = "truthcast-signed-in";

// A browser may forbid storage, or have no room. Then leaving a page with unsaved forecasts asks first.
function stored(use, otherwise) {
  try { return use(localStorage); } catch { return otherwise; }
}

// The prefix names the tournament and the forecaster, so nobody is shown another's drafts.
const ownDrafts = `${DRAFT}${document.body.dataset.seat} `;
const draftKeys = (prefix) => stored((storage) => Object.keys(storage).filter((key) => key.startsWith(prefix)), []);
const drafts = {
  questions: () => draftKeys(ownDrafts).map((key) => key.slice(ownDrafts.length)),
  get: (question) => stored((storage) => JSON.parse(storage.getItem(ownDrafts + question)), null),
  keep: (question, texts) => stored((storage) => (storage.setItem(ownDrafts + question, JSON.stringify(texts)), true), false),
  drop: (question) => stored((storage) => storage.removeItem(ownDrafts + question)),
};

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function showDraftsElsewhere() {
  const banner = document.getElementById("drafts-elsewhere");
  if (!banner) return;
  const elsewhere = drafts.questions().filter((question) => !document.getElementById(question)?.matches(".answer"));
  banner.hidden = !elsewhere.length;
  banner.querySelector("b").textContent = counted(elsewhere.length, "unsaved forecast");
  banner.querySelector("a").search = new URLSearchParams(elsewhere.map((question) => ["show", question]));
  banner.querySelector("button").onclick = () => {
    if (confirm(`Discard ${counted(elsewhere.length, "unsaved forecast")}?`)) elsewhere.forEach(drafts.drop);
    showDraftsElsewhere();
  };
}

// A draft on a deleted question can never be saved. It is shown one last time, in case the question is asked again.
for (const banner of document.querySelectorAll("[data-deleted]")) {
  const typed = drafts.get(banner.dataset.deleted);
  if (typed) banner.querySelector("bdi").textContent = `You had typed: ${typed.filter(Boolean).join(" · ")}`;
  drafts.drop(banner.dataset.deleted);
}
showDraftsElsewhere();

for (const form of document.querySelectorAll("[data-signs-out]")) {
  form.addEventListener("submit", (event) => {
    const everyone = form.dataset.signsOut === "all", keys = draftKeys(everyone ? DRAFT : ownDrafts);
    const warnings = [
      everyone && "You will need your link or token to come back.",
      keys.length && `This discards ${counted(keys.length, "unsaved forecast")}.`,
    ].filter(Boolean);
    if (event.defaultPrevented) return;
    if (warnings.length && !confirm(`Sign out? ${warnings.join(" ")}`)) {
      delete form.dataset.sentAt;
      return event.preventDefault();
    }
    stored((storage) => {
      for (const key of keys) storage.removeItem(key);
      if (everyone) storage.removeItem(SIGNED_IN);
    });
  });
}

// Another tab, or the page that Back restores, must not go on showing the forecasts of someone who has signed out.
// Signing out erases this mark, and the next person to sign in gets another.
const mark = () => stored((storage) => storage.getItem(SIGNED_IN), null);
if (document.querySelector("[data-signs-out]")) {
  if (!mark()) stored((storage) => storage.setItem(SIGNED_IN, Date.now()));
  const markAtLoad = mark();
  for (const change of ["storage", "pageshow", "focus"]) {
    addEventListener(change, () => {
      if (mark() === markAtLoad) return showDraftsElsewhere();
      const link = Object.assign(document.createElement("a"), { href: "/", textContent: "Continue" });
      document.body.replaceChildren("This page was cleared for signing out. ", link);
    });
  }
}
