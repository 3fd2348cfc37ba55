export function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (found === null) throw new Error(`the page has no #${id}`);
  return found;
}

export function show(id: string, shown: boolean): void {
  const target = element(id);
  if (target.hidden === shown) target.hidden = !shown;
}

/** Empty text hides the element. It is never read as HTML, so it may come from another player. */
export function write(id: string, text: string): void {
  const target = element(id);
  if (target.textContent !== text) target.textContent = text;
  show(id, text !== "");
}
