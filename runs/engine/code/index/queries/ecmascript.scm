; What JavaScript and TypeScript share.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function @member
(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
[(arrow_function) (function_expression) (generator_function)] @function
(function_expression name: (_) @name) @function
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)] @function)
(pair
  key: (property_identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)] @function @member)
(assignment_expression
  left: (member_expression property: (_) @name)
  right: [(arrow_function) (function_expression) (generator_function)] @function @member)
(call_expression
  arguments: (arguments
    . [(string) (template_string) (regex)]
    [(arrow_function) (function_expression)] @function)) @registration
(program (_ (variable_declarator name: (identifier) @name) @variable))
(export_statement (_ (variable_declarator name: (identifier) @name) @variable))
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  (#match? @_exports "^(module[.])?exports$")) @variable
(decorator) @decorator

(variable_declarator name: (identifier) @local)
(arrow_function parameter: (identifier) @local)
(shorthand_property_identifier_pattern) @local
(array_pattern (identifier) @local)
(for_in_statement left: (identifier) @local)

(import_statement . source: (string (string_fragment) @module))
(import_statement (import_clause (identifier) @alias) source: (string (string_fragment) @module))
(import_statement
  (import_clause (namespace_import (identifier) @alias)) source: (string (string_fragment) @module))
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @item alias: (_)? @alias)))
  source: (string (string_fragment) @module))
(export_statement
  (export_clause (export_specifier name: (_) @item alias: (_)? @alias))
  source: (string (string_fragment) @module))
(export_statement "*" source: (string (string_fragment) @everything))
(call_expression
  function: (identifier) @_require
  arguments: (arguments (string (string_fragment) @module))
  (#eq? @_require "require"))
(variable_declarator
  name: [
    (identifier) @alias
    (object_pattern (shorthand_property_identifier_pattern) @item)
    (object_pattern (pair_pattern key: (_) @item value: (identifier) @alias))]
  value: (call_expression
    function: (identifier) @_require arguments: (arguments (string (string_fragment) @module)))
  (#eq? @_require "require"))
(variable_declarator
  name: (identifier) @alias
  value: (member_expression
    object: (call_expression
      function: (identifier) @_require arguments: (arguments (string (string_fragment) @module)))
    property: (_) @item)
  (#eq? @_require "require"))
(export_statement "default" (_) @default .)
(assignment_expression left: (_) @_exports right: (_) @default (#eq? @_exports "module.exports"))

[(comment) (string_fragment) (regex) (import_statement) (export_clause)] @inert
(shorthand_property_identifier_pattern) @inert
(pair key: (property_identifier) @inert)
(export_statement value: (identifier) @inert)
(assignment_expression
  left: (_) @_exports
  right: [(identifier) @inert (object (shorthand_property_identifier) @inert)]
  (#eq? @_exports "module.exports"))
