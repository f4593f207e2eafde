import { ask } from "./api.js";

/**
 * @typedef {{kind: string, name: string | null, ofType?: TypeRef | null}} TypeRef
 *
 * @typedef {object} Member A field, argument, input field or enum value.
 * @property {string} name
 * @property {string | null} description
 * @property {TypeRef} [type]
 * @property {Member[]} [args]
 * @property {string | null} [defaultValue]
 * @property {string | null} [deprecationReason]
 *
 * @typedef {object} Type
 * @property {string} kind
 * @property {string} name
 * @property {string | null} description
 * @property {Member[] | null} fields
 * @property {Member[] | null} inputFields
 * @property {Member[] | null} enumValues
 * @property {TypeRef[] | null} possibleTypes
 */

const query = `
  { __schema { types {
    kind name description
    fields(includeDeprecated: true) { name description deprecationReason type { ...Ref } args { ...Input } }
    inputFields { ...Input }
    enumValues(includeDeprecated: true) { name description deprecationReason }
    possibleTypes { kind name }
  } } }
  fragment Input on __InputValue { name description defaultValue type { ...Ref } }
  fragment Ref on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name } } } } } }`;

/**
 * Returns the types in order of name, without those of introspection itself.
 * @param {string} token
 */
export async function loadTypes(token) {
  const { __schema } = /** @type {{__schema: {types: Type[]}}} */ (await ask(query, token));
  return __schema.types.filter(({ name }) => !name.startsWith("__")).sort((a, b) => a.name.localeCompare(b.name));
}

/** @param {Type} type */
export function membersOf(type) {
  return [type.fields, type.inputFields, type.enumValues].flatMap((members) => members ?? []);
}
