// For `.ci/run`, which installs these packages outside the repository.

import { createRequire } from "node:module";

const installed = createRequire(`${process.env.OMH_TEST_BROWSER}/`);
const { browser, jest, node } = installed("globals");

export default [
  { ignores: ["**/target/"] },
  installed("@eslint/js").configs.recommended,
  { rules: { eqeqeq: "error" } },
  { files: ["crates/omh-web/page/**"], languageOptions: { globals: browser } },
  { files: ["fixtures/**", "*.mjs"], languageOptions: { globals: node } },
  { files: ["fixtures/gauntlet/projects/jest/**"], languageOptions: { globals: jest } },
  // These hand functions to a browser.
  { files: ["fixtures/web/**"], languageOptions: { globals: browser } },
];
