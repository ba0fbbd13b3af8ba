// Builds a form from an answer's JSON schema. Each control is a `node`, and a `read` for its value.

const MAX_DEPTH = 6; // A schema can refer to itself.

// Strings among the children become text, never markup.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function buildForm(root, answer) {
  const resolve = (schema) => {
    const { $ref, ...own } = schema ?? {};
    return $ref ? { ...root.$defs?.[$ref.split("/").pop()], ...own } : own;
  };

  function control(given, value, name, depth) {
    const schema = resolve(given);
    if (value === undefined) value = schema.default;
    const members = (schema.anyOf ?? schema.oneOf)?.map(resolve) ?? [schema];
    const others = members.filter((member) => member.type !== "null");
    if (members.every(choicesOf)) return select(members.flatMap(choicesOf), value, name);
    if (depth > MAX_DEPTH) return json(value, name);
    if (others.length < members.length) {
      const build = () => control({ anyOf: others }, value ?? undefined, name, depth + 1);
      return optional(build, value == null, name);
    }
    // A number or text is how a Decimal is described. Text keeps all its digits.
    const isDecimal = others.map((member) => member.type).join() === "number,string";
    if (isDecimal) return text({}, value, name);
    if (others.length > 1) return json(value, name);
    const [only] = others;
    const inner = (part, partValue, partName) => control(part, partValue, partName, depth + 1);
    if (only.properties) return fields(only, value, name, inner, resolve);
    if (only.type === "array" && only.items && !only.prefixItems) {
      const choices = only.uniqueItems && choicesOf(resolve(only.items));
      const items = Array.isArray(value) ? value : [];
      return choices ? ticks(choices, items, name) : list(only.items, items, name, inner);
    }
    if (only.type === "integer" || only.type === "number") return number(only, value, name);
    return only.type === "string" ? text(only, value, name) : json(value, name);
  }

  return control(root, answer, "Answer", 0);
}

function choicesOf(schema) {
  if ("const" in schema) return [schema.const];
  return schema.enum ?? { boolean: [true, false], null: [null] }[schema.type];
}

const wording = (choice) => (choice === null ? "None" : String(choice));

function select(choices, value, ariaLabel) {
  const options = choices.map((choice) => element("option", {}, wording(choice)));
  const node = element("select", { ariaLabel, required: true }, ...options);
  node.selectedIndex = choices.indexOf(value);
  return { node, read: () => choices[node.selectedIndex] };
}

function number(schema, value, ariaLabel) {
  const node = element("input", { ariaLabel, type: "number", required: true, value: value ?? "" });
  node.step = schema.type === "integer" ? 1 : "any";
  if ("minimum" in schema) node.min = schema.minimum;
  if ("maximum" in schema) node.max = schema.maximum;
  // `rawJSON` keeps the digits of a whole number that is too large for JavaScript.
  const isLarge = () => /^-?[1-9]\d{15,}$/.test(node.value) && JSON.rawJSON;
  return { node, read: () => (isLarge() ? JSON.rawJSON(node.value) : node.valueAsNumber) };
}

function text(schema, value, ariaLabel) {
  const node =
    schema.format === "date"
      ? element("input", { ariaLabel, type: "date", required: true })
      : element("textarea", { ariaLabel, rows: 1 });
  node.value = value ?? "";
  return { node, read: () => node.value };
}

function json(value, name) {
  const node = element("textarea", { ariaLabel: `${name}, as JSON`, placeholder: "JSON" });
  Object.assign(node, { required: true, value: JSON.stringify(value) ?? "" });
  node.addEventListener("input", () => {
    try {
      JSON.parse(node.value);
      node.setCustomValidity("");
    } catch {
      node.setCustomValidity('Write this as JSON, such as {"name": 1}.');
    }
  });
  return { node, read: () => JSON.parse(node.value) };
}

function tick(words, checked, ariaLabel = words) {
  const box = element("input", { type: "checkbox", checked, ariaLabel });
  return { box, node: element("label", { className: "tick" }, box, words) };
}

function ticks(choices, values, ariaLabel) {
  const all = choices.map((choice) => tick(wording(choice), values.includes(choice)));
  const node = element("fieldset", { ariaLabel }, ...all.map((one) => one.node));
  return { node, read: () => choices.filter((_, index) => all[index].box.checked) };
}

function optional(build, isNone, name) {
  const [none, slot] = [tick("None", isNone, `${name} is None`), element("div")];
  let inner;
  const show = () => {
    slot.replaceChildren(none.box.checked ? "" : (inner ??= build()).node);
  };
  none.box.addEventListener("change", show);
  show();
  const node = element("div", {}, none.node, slot);
  return { node, read: () => (none.box.checked ? null : inner.read()) };
}

function fields(schema, value, ariaLabel, control, resolve) {
  const node = element("fieldset", { ariaLabel });
  // The stored schema is sorted by name. An answer has its fields in the order of their class.
  const names = new Set([...Object.keys(value ?? {}), ...Object.keys(schema.properties)]);
  const parts = [...names].filter((name) => Object.hasOwn(schema.properties, name)).map((name) => {
    const part = schema.properties[name];
    const made = control(part, value?.[name], name);
    const row = element("div", { className: "field" }, element("span", {}, name), made.node);
    const { description } = resolve(part);
    if (description) row.append(element("small", {}, description));
    node.append(row);
    return [name, made];
  });
  const read = () => Object.fromEntries(parts.map(([name, made]) => [name, made.read()]));
  return { node, read: () => ({ ...(schema.additionalProperties && value), ...read() }) };
}

function list(schema, values, name, control) {
  const items = new Set();
  const button = (words, ariaLabel, onclick) =>
    element("button", { type: "button", ariaLabel, onclick }, words);
  const more = button("Add", `Add to ${name}`, () => {
    add().querySelector("input, select, textarea")?.focus();
  });
  const node = element("fieldset", { ariaLabel: name }, more);
  function add(value) {
    const made = control(schema, value, `${name} ${items.size + 1}`);
    const remove = button("Remove", `Remove from ${name}`, () => {
      items.delete(made);
      row.remove();
      more.focus();
    });
    const row = element("div", { className: "item" }, made.node, remove);
    items.add(made);
    more.before(row);
    return row;
  }
  values.forEach(add);
  return { node, read: () => [...items].map((made) => made.read()) };
}
