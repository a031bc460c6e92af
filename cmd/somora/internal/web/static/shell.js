// The keys that work in every view.
addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.closest("input, textarea, select");
  const command = event.ctrlKey || event.metaKey;
  if (!((event.key === "/" && !typing && !command) || (event.key === "k" && command))) return;
  event.preventDefault();
  const box = document.querySelector("#query");
  if (box instanceof HTMLInputElement) {
    box.focus();
    box.select();
  } else {
    location.assign("search");
  }
});
