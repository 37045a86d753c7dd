// `${NAME}` in a setting stands for that variable of the environment.

const reference = /\$\{([A-Za-z_]\w*)\}/g;

export function variablesIn(written: string): string[] {
  return Array.from(written.matchAll(reference), ([, name = '']) => name);
}

/** Whether it holds a form that only a shell reads, such as `${NAME:-default}`. */
export function hasBadReference(written: string): boolean {
  return written.replace(reference, '').includes('${');
}

export function fillIn(written: string, values: NodeJS.ProcessEnv): { value: string; unset: string[] } {
  const lookUp = (name: string): string => (Object.hasOwn(values, name) ? (values[name]?.trim() ?? '') : '');
  return {
    value: written.replace(reference, (_, name: string) => lookUp(name)),
    unset: variablesIn(written).filter((name) => lookUp(name) === ''),
  };
}
