(function_definition
  declarator: [
    (function_declarator declarator: (identifier) @name)
    (_ (function_declarator declarator: (identifier) @name))
    (_ (pointer_declarator (function_declarator declarator: (identifier) @name)))]) @function
(preproc_function_def name: (_) @name) @function
(struct_specifier name: (type_identifier) @name body: (_)) @class
(type_definition type: (struct_specifier !name) declarator: (type_identifier) @name) @class
(preproc_def name: (_) @name value: (_)) @variable
(translation_unit
  (declaration
    declarator: (init_declarator
      declarator: [(identifier) @name (_ declarator: (identifier) @name)])) @variable)

(parameter_declaration declarator: [(identifier) @local (pointer_declarator (identifier) @local)])
(init_declarator declarator: [(identifier) @local (pointer_declarator (identifier) @local)])
(declaration declarator: (identifier) @local)

(preproc_include path: (string_literal (string_content) @everything))

[(comment) (string_literal) (preproc_include)] @inert
(function_declarator declarator: (_) @inert)
