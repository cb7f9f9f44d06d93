// Node 20 gives each result of `{ ...a, b }` a hidden class of its own. Making one is slow, and so is all code that
// reads such an object. A literal that starts with an empty spread means the same, and shares its class.
import { parseAst } from 'rolldown/parseAst';
import { edited, nodesIn } from './syntax.js';

function withStableShapes(code) {
  const edits = [];
  for (const { type, properties } of nodesIn(parseAst(code))) {
    if (type === 'ObjectExpression' && properties.length > 1 && properties[0].type === 'SpreadElement')
      edits.push([properties[0].start, properties[0].start, '...null, ']);
  }
  return edited(code, edits);
}

export const stableShapes = {
  name: 'stable-shapes',
  // Any earlier, and the bundler would drop the empty spreads as dead code.
  generateBundle(_options, files) {
    for (const file of Object.values(files)) if (file.type === 'chunk') file.code = withStableShapes(file.code);
  },
};
