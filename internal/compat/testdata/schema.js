// Reads a JSON array of {before, after} schemas, and prints for each {record, breaks}: after, sorted and without
// descriptions, and what going to it would break.
import { readFileSync } from "node:fs";
import * as graphql from "graphql";

/** @param {string} source */
function build(source) {
  const bare = graphql.visit(graphql.parse(source), { leave: (node) => ("description" in node ? { ...node, description: undefined } : undefined) });
  return graphql.lexicographicSortSchema(graphql.buildASTSchema(bare));
}

/**
 * The default of each argument and input field that may be left out. The library calls a change to one merely
 * dangerous, and misses those of input fields.
 * @param {graphql.GraphQLSchema} schema
 */
function defaults(schema) {
  /** @type {Map<string, string>} */
  const found = new Map();
  /** @type {(name: string, input: graphql.GraphQLArgument | graphql.GraphQLInputField) => void} */
  const note = (name, input) => {
    const value = graphql.astFromValue(input.defaultValue, input.type);
    if (value || !graphql.isNonNullType(input.type)) found.set(name, value ? graphql.print(value) : "none");
  };
  for (const type of Object.values(schema.getTypeMap())) {
    if (graphql.isInputObjectType(type)) {
      for (const field of Object.values(type.getFields())) note(`${type.name}.${field.name}`, field);
    } else if (graphql.isObjectType(type) || graphql.isInterfaceType(type)) {
      for (const field of Object.values(type.getFields())) {
        for (const argument of field.args) note(`${type.name}.${field.name}(${argument.name})`, argument);
      }
    }
  }
  return found;
}

/** @type {(before: graphql.GraphQLSchema, after: graphql.GraphQLSchema) => string[]} */
function breaks(before, after) {
  const found = graphql.findBreakingChanges(before, after).map((change) => change.description);
  const kept = defaults(after);
  for (const [name, value] of defaults(before)) {
    if ((kept.get(name) ?? "none") !== value) found.push(`The default of ${name} changed from ${value} to ${kept.get(name) ?? "none"}.`);
  }
  return found;
}

/** @type {{before: string, after: string}[]} */
const changes = JSON.parse(readFileSync(0, "utf8"));
const verdicts = changes.map(({ before, after }) => ({ record: `${graphql.printSchema(build(after))}\n`, breaks: breaks(build(before), build(after)) }));
console.log(JSON.stringify(verdicts));
