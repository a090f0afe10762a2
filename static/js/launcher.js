// Shortcuts that fill in the launcher's fields: a recent source, and a folder's tick.

const launcher = document.getElementById("launcher");

launcher.querySelector(".recent")?.addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  for (const [name, value] of Object.entries(target.dataset)) launcher.elements[name].value = value;
  launcher.dispatchEvent(new Event("change"));
});

document.getElementById("plan").addEventListener("change", ({ target }) => {
  const { exclude } = launcher.elements;
  const { pattern } = target.dataset;
  const others = exclude.value.split("\n").filter((line) => line.trim() && line !== pattern);
  exclude.value = (target.checked ? others : [...others, pattern]).join("\n");
});
