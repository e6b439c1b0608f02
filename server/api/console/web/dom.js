// Builds elements. A string always becomes a text node, so no text is ever parsed as markup.

/**
 * @typedef {Node | string | false | undefined} Child
 * @typedef {Record<string, string | number>} Attributes
 */

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {ChildNode} shown
 * @param {ChildNode} wanted
 */
function patch(shown, wanted) {
  if (shown.isEqualNode(wanted)) return;
  const parts = [...wanted.childNodes];
  if (shown.cloneNode().isEqualNode(wanted.cloneNode()) && shown.childNodes.length === parts.length)
    for (const [i, part] of parts.entries()) patch(shown.childNodes[i], part);
  else shown.replaceWith(wanted);
}

/**
 * Gives `box` these children, which must have no listeners. Only what differs is replaced, so a
 * refresh does not take away the focus, a selection, or a link that is being clicked.
 * @param {Element} box
 * @param {Child[]} children
 */
export function update(box, ...children) {
  const wanted = [...html("div", {}, ...children).childNodes];
  if (wanted.length !== box.childNodes.length) box.replaceChildren(...wanted);
  else for (const [i, child] of wanted.entries()) patch(box.childNodes[i], child);
}
