[(jsx_text) (jsx_closing_element)] @inert
(jsx_attribute . (property_identifier) @inert)
