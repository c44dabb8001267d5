- id: omh-validate
  name: omh validate
  description: Refuse hidden Unicode, look-alike words and secrets. Needs omh on PATH.
  entry: omh validate
  language: system
  types: [text]
  require_serial: true
