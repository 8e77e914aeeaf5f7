for (const tabs of document.querySelectorAll(".tabs")) {
  const buttons = tabs.querySelectorAll("[aria-pressed]");
  const panels = tabs.querySelectorAll(".panel");
  const show = (chosen) =>
    buttons.forEach((button, position) => {
      button.setAttribute("aria-pressed", button === chosen);
      panels[position].hidden = button !== chosen;
    });
  buttons.forEach((button) => button.addEventListener("click", () => show(button)));
}
