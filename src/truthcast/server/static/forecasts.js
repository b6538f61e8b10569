// The form of forecasts: it keeps drafts, says what each forecast means, and saves without leaving the page.
// The server alone judges a forecast, and only its answer marks one as saved.

const form = document.getElementById("forecasts"), summary = document.getElementById("summary");
let cards = [...form.querySelectorAll(".answer")];
const edited = new Set();
let draftsAreKept = true, saving = false, saves = 0;

const fieldsOf = (card) => [...card.querySelectorAll("[data-field]")];
const textsOf = (card) => fieldsOf(card).map((field) => field.value.trim());
const stateOf = (card) => card.querySelector(".state");
const savedTexts = (card) => JSON.parse(stateOf(card).dataset.saved);
const same = (texts, others) => JSON.stringify(texts) === JSON.stringify(others);
const isUnsaved = (card) => !same(textsOf(card), savedTexts(card));

function fill(card, texts) {
  fieldsOf(card).forEach((field, index) => { field.value = texts[index] ?? ""; });
  if (texts.at(-1)) card.querySelector(".reason").open = true;
}

function remember(card) {
  if (isUnsaved(card)) draftsAreKept = drafts.keep(card.id, textsOf(card));
  else drafts.drop(card.id);
}

// Good enough for a preview. A comma before three digits parts thousands, and any other is a decimal point.
function numberIn(box) {
  if (box.type === "date") return box.valueAsNumber / 86_400_000;
  const text = box.value.replace(/[%\s\p{Sc}]/gu, "").replace("−", "-");
  return text ? Number(/^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text) ? text.replaceAll(",", "") : text.replace(",", ".")) : NaN;
}

function showSum(line, boxes) {
  const sum = Number(boxes.reduce((total, box) => total + (numberIn(box) || 0), 0).toFixed(4));
  const gap = Number(Math.abs(100 - sum).toFixed(4));
  line.textContent = !sum ? "These must add up to 100%." : `Total ${sum}%` + (gap ? `: ${gap}% ${sum < 100 ? "left to give" : "too much"}` : "");
  line.classList.toggle("better", !gap);
}

function showGuesses(meaning, boxes) {
  const guesses = boxes.map(numberIn), complete = !guesses.some(Number.isNaN);
  const inOrder = guesses.every((guess, index) => !index || guesses[index - 1] <= guess);
  meaning.hidden = !complete || !inOrder;
  meaning.nextElementSibling.hidden = !complete || inOrder;
  if (meaning.hidden) return;
  for (const slot of meaning.querySelectorAll("[data-box]")) slot.textContent = boxes[slot.dataset.box].value;
  const { low, high, log } = meaning.dataset, axis = (value) => (log ? Math.log1p(Math.max(value, 0)) : Number(value));
  const places = guesses.map((guess) => 100 * Math.min(Math.max((axis(guess) - axis(low)) / (axis(high) - axis(low)), 0), 1));
  const [band, best] = meaning.querySelectorAll(".band, circle");
  band.setAttribute("x1", `${places[0]}%`);
  band.setAttribute("x2", `${places.at(-1)}%`);
  best.setAttribute("cx", `${(places[(places.length - 1) >> 1] + places[places.length >> 1]) / 2}%`);
}

function show(card) {
  const boxes = fieldsOf(card).slice(0, -1), sum = card.querySelector(".sum"), meaning = card.querySelector(".meaning");
  card.classList.toggle("unsaved", isUnsaved(card));
  if (sum) showSum(sum, boxes);
  if (meaning) showGuesses(meaning, boxes);
}

function say(text, refused = false) {
  summary.textContent = text;
  summary.classList.toggle("worse", refused);
}

function countUnsaved() {
  const count = cards.filter(isUnsaved).length;
  say(count ? `${counted(count, "forecast")} not saved yet` : "");
  if (count) document.getElementById("notice")?.remove();
}

function changed(card) {
  for (const refusal of card.querySelectorAll(".refusal")) refusal.remove();
  for (const field of fieldsOf(card)) field.removeAttribute("aria-invalid");
  remember(card);
  show(card);
  countUnsaved();
}

// The boxes themselves stay, so someone who went on typing while the request travelled loses nothing.
function takeAnswer(card, answer, sent) {
  const hadFocus = stateOf(card).contains(document.activeElement);
  if (same(textsOf(card), sent)) {
    fill(card, textsOf(answer));
    fieldsOf(answer).forEach((field, index) => { fieldsOf(card)[index].ariaInvalid = field.ariaInvalid; });
    edited.delete(card);
  }
  for (const field of fieldsOf(card)) field.readOnly = fieldsOf(answer)[0].readOnly;
  stateOf(card).replaceWith(stateOf(answer));
  card.querySelector(".facts")?.replaceWith(answer.querySelector(".facts"));
  // Any other draft under this question's name was typed in another tab, and is not ours to drop.
  if (isUnsaved(card) || [sent, textsOf(card)].some((texts) => same(drafts.get(card.id), texts))) remember(card);
  show(card);
  if (hadFocus) fieldsOf(card)[0].focus();
}

// What was typed stays in sight, but the card leaves the form.
function markDeleted(card) {
  stateOf(card).replaceChildren(Object.assign(document.createElement("p"), {
    className: "deleted", textContent: "Not saved: the organiser has deleted this question.",
  }));
  for (const field of fieldsOf(card)) field.readOnly = true;
  drafts.drop(card.id);
  edited.delete(card);
  cards = cards.filter((other) => other !== card);
}

async function save(button) {
  const sent = cards.map(textsOf), fields = new FormData(form);
  if (button?.name) fields.append(button.name, button.value);
  for (const card of edited) fields.append(`edited ${card.id}`, "yes");
  // A half-typed date has no value, and must not be taken for a withdrawal.
  for (const box of form.querySelectorAll("[type=date]")) if (box.validity.badInput) fields.set(box.name, "unfinished");
  fields.append("in place", "yes");
  say("Saving…");
  const page = await fetchPage(form.action, fields);
  const kept = draftsAreKept ? "What you typed is kept on this device." : "Keep this page open.";
  if (page?.body.dataset.seat !== document.body.dataset.seat) {
    // A refusal of the whole form brings a fresh proof, with which the next try can succeed.
    const why = page?.getElementById("why")?.textContent, proof = page?.querySelector("[name=csrf]");
    if (proof) form.elements.csrf.value = proof.value;
    return say(`${why ? `Not saved. ${why}` : "Not saved yet: the server did not answer."} ${kept} Save again when you can.`, true);
  }
  cards.forEach((card, index) => {
    const answer = page.getElementById(card.id);
    if (answer) takeAnswer(card, answer, sent[index]);
    else if (fields.has(`was ${card.id}`)) markDeleted(card);
  });
  document.getElementById("receipts")?.replaceWith(page.getElementById("receipts"));
  for (const banner of document.querySelectorAll("#notice, #error")) banner.remove();
  const refused = form.querySelector(".refusal"), told = page.querySelector("#notice, #error");
  say(told.textContent, told.id === "error");
  if (refused) (form.querySelector("[aria-invalid=true]") ?? fieldsOf(refused.closest(".answer"))[0]).focus();
  else if (told.id !== "error" && cards.some(isUnsaved)) countUnsaved();
}

// A tab that was left for a while catches up with closes, and with what was saved on another device.
async function catchUp() {
  if (document.hidden || saving || !cards.length || !form.isConnected) return;
  const savesBefore = saves, wanted = new URLSearchParams(cards.map((card) => ["show", card.id]));
  const page = await fetchPage(`/tournaments/${document.body.dataset.seat.split(" ")[0]}?${wanted}`);
  if (saves !== savesBefore || page?.body.dataset.seat !== document.body.dataset.seat) return;
  for (const card of cards) {
    const answer = page.getElementById(card.id), isLeftAlone = !edited.has(card) && !isUnsaved(card);
    if (!answer) markDeleted(card);
    else if (!card.querySelector(".refusal")) takeAnswer(card, answer, isLeftAlone ? textsOf(card) : []);
  }
  if (!summary.matches(".worse")) countUnsaved();
}
document.addEventListener("visibilitychange", catchUp);

for (const card of cards) {
  const draft = drafts.get(card.id);
  if (draft) fill(card, draft);
  remember(card);
  show(card);
  card.addEventListener("input", () => {
    edited.add(card);
    changed(card);
  });
  card.addEventListener("click", ({ target }) => {
    if (!target.matches(".undo")) return;
    if (textsOf(card).at(-1) !== savedTexts(card).at(-1) && !confirm("Discard the reason that you typed?")) return;
    fill(card, savedTexts(card));
    edited.delete(card);
    changed(card);
    fieldsOf(card)[0].focus();
  });
}
countUnsaved();

form.addEventListener("submit", async (event) => {
  const declined = event.defaultPrevented;
  event.preventDefault();
  if (declined || saving) return;
  saving = true;
  saves += 1;
  await save(event.submitter).finally(() => { saving = false; });
});

addEventListener("beforeunload", (event) => {
  if (!draftsAreKept && form.isConnected && cards.some(isUnsaved)) event.preventDefault();
});
