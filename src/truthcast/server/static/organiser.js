// Conveniences for the organiser. Without them, times are typed in a zone chosen by hand, and links are copied by hand.

// Start in the browser's own time zone. A time that is already filled in was given in UTC, so it moves too.
for (const zones of document.querySelectorAll("select[data-unchosen]")) {
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (![...zones.options].some((option) => option.value === own)) zones.add(new Option(own));
  zones.value = own;
  for (const box of zones.form.querySelectorAll("[data-utc]")) {
    const instant = new Date(`${box.defaultValue}Z`);
    box.value = new Date(instant - instant.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
  }
}

for (const button of document.querySelectorAll("button[data-copy]")) {
  const box = document.getElementById(button.dataset.copy), label = button.textContent;
  box.addEventListener("focus", () => box.select());
  // A browser lends its clipboard only to pages on HTTPS or on its own machine.
  button.hidden = !navigator.clipboard;
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(box.value);
    button.textContent = "Copied";
    setTimeout(() => { button.textContent = label; }, 2000);
  });
}
