// V8 scans each script whole and keeps its text, so a shorter script starts sooner and in less memory.
import { minifySync, parseSync, Visitor } from 'rolldown/utils';

/** Stands for the `#` of a private method, whose name the minifier would otherwise shorten. */
const PRIVATE = '$private$';
const OPTIONS = {
  module: true,
  mangle: { toplevel: false, keepNames: true },
  compress: { target: 'node20.19', keepNames: { function: true, class: true }, joinVars: false },
  // One other character makes V8 decode the whole file and keep it two bytes wide, which costs milliseconds.
  codegen: { asciiOnly: true },
};

/**
 * Returns a module minified. Functions, classes and methods keep their names, so that a stack trace can be read. Each
 * starts a line, because Node prints the whole line of an uncaught error.
 */
export function shrink(file, source) {
  const { code, errors } = minifySync(file, hidePrivateMethods(file, source), OPTIONS);
  if (errors.length > 0) throw new Error(`Cannot minify ${file}: ${errors[0].message}`);
  return breakLines(file, code.replaceAll(PRIVATE, '#'));
}

function hidePrivateMethods(file, source) {
  const methods = new Set();
  const uses = [];
  visit(file, source, {
    MethodDefinition: ({ key }) => key.type === 'PrivateIdentifier' && methods.add(key.name),
    PrivateIdentifier: (node) => uses.push(node),
  });
  const starts = uses.filter(({ name }) => methods.has(name)).map(({ start }) => start);
  return cutAt(source, starts).reduce((text, part) => text + PRIVATE + part.slice(1));
}

function breakLines(file, code) {
  const starts = [];
  const note = ({ body }) => starts.push(...body.map(({ start }) => start));
  visit(file, code, { Program: note, ClassBody: note });
  return cutAt(
    code,
    starts.filter((start) => start > 0 && code[start - 1] !== '\n'),
  ).join('\n');
}

function visit(file, code, visitors) {
  const { program, errors } = parseSync(file, code, { sourceType: 'module' });
  if (errors.length > 0) throw new Error(`Cannot parse ${file}: ${errors[0].message}`);
  new Visitor(visitors).visit(program);
}

function cutAt(text, offsets) {
  const starts = [0, ...offsets.toSorted((one, other) => one - other)];
  return starts.map((start, index) => text.slice(start, starts[index + 1]));
}
