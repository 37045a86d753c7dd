/** Keys, and `key: value` pairs, that are reserved for features to come. They are refused, never ignored. */
export const unsupported = {
  settings: ['ratchets'],
  task: ['candidates', 'steps'],
};
