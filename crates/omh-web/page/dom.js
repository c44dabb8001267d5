// Views describe the page as trees, and `patch` makes the document match. A string is always text.

const SVG = new Set(["svg", "path", "polyline"]);

/** The tree that each element was last made to match. @type {WeakMap<Node, Tree>} */
const trees = new WeakMap();

/**
 * An element, such as `h("a.button", { href }, "Open")`.
 * @param {string} tag
 * @param {Record<string, any>} props attributes, `on…` handlers (`oncreate` too), a `style` object and a `key`
 * @param {Child[]} children
 * @returns {Tree}
 */
export const h = (tag, props = {}, ...children) => ({ tag, props, children });

/**
 * Content that is built once for each `key`, since it is large and does not change.
 * @param {string} key
 * @param {() => Child} build
 * @returns {Tree}
 */
export const once = (key, build) => ({ tag: "div", props: { key }, children: build });

/** @param {Tree | string | undefined} it */
const identity = (it) => (typeof it === "object" ? `${it.tag} ${it.props.key ?? ""}` : "");

/** @param {Child} child @returns {(Tree | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (typeof child === "number") return [String(child)];
  return child ? [child] : [];
}

/**
 * Keeps every node that it can, and with it the focus, the selection and what was typed.
 * @param {Element} parent
 * @param {Child} children
 */
export function patch(parent, children) {
  const spare = Map.groupBy([...parent.childNodes], (node) => identity(trees.get(node)));
  const pairs = flatten(children).map((it) => ({ it, node: spare.get(identity(it))?.shift() }));
  for (const node of [...spare.values()].flat()) node.remove();
  let place = parent.firstChild;
  for (const pair of pairs) {
    const node = update(pair.node, pair.it);
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

/** @param {ChildNode | undefined} node @param {Tree | string} tree @returns {ChildNode} */
function update(node, tree) {
  if (typeof tree === "string") {
    if (node && node.nodeValue !== tree) node.nodeValue = tree;
    return node ?? document.createTextNode(tree);
  }
  const [name, ...classes] = tree.tag.split(".");
  const element = /** @type {HTMLElement} */ (node ?? create(name));
  const before = trees.get(element)?.props ?? {};
  /** @type {Record<string, any>} */
  const props = { ...tree.props, class: [...classes, tree.props.class].join(" ").trim() || null };
  for (const key of Object.keys({ ...before, ...props })) {
    if (before[key] !== props[key]) assign(element, key, props[key]);
  }
  trees.set(element, { ...tree, props });
  if (Array.isArray(tree.children)) patch(element, tree.children);
  else if (!node) patch(element, tree.children());
  if (!node) props.oncreate?.(element);
  return element;
}

/** @param {string} name */
const create = (name) =>
  SVG.has(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);

/** @param {HTMLElement} element @param {string} name @param {any} value */
function assign(element, name, value) {
  if (name === "key") return;
  if (name === "style") Object.assign(element.style, value);
  else if (name.startsWith("on")) Object.assign(element, { [name]: value });
  else if (value === false || value === null || value === undefined) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}
