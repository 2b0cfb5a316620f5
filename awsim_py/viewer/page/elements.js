// Everything reaches the page as text, never as markup, since names come from users' files.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Text that is left alone can be selected and copied.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export function setRows(table, rows) {
  const shown = JSON.stringify(rows);
  if (table.shown === shown) return;
  table.shown = shown;
  const row = (cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, String(cell))));
  table.replaceChildren(...rows.map(row));
}

export function addOptions(select, names) {
  select.append(...names.map((name) => new Option(name, name)));
}

// A group of buttons, of which one is pressed.
export function onChoice(group, choose) {
  group.addEventListener("click", ({ target }) => target.value && choose(target.value));
}

export function showChoice(group, value) {
  for (const button of group.children) button.setAttribute("aria-pressed", button.value === value);
}

const NOTICE_MS = 8000, MOST_NOTICES = 4;

export function notify(kind, text) {
  const notice = element("p", { className: kind }, text);
  $("notices").append(notice);
  if ($("notices").children.length > MOST_NOTICES) $("notices").firstChild.remove();
  setTimeout(() => notice.remove(), NOTICE_MS);
}
