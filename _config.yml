title: "Pelican Soup: the executable book"
author: The Pelican Soup book contributors
copyright: "2026"
only_build_toc_files: true

# The repository's address, such as https://github.com/OWNER/NAME. Set it and run `make notebooks`:
# each chapter then gets a Colab button, and installs the library from there.
repository:
  url: ""
  branch: main

execute:
  execute_notebooks: "off"  # papermill has executed them

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

bibtex_bibfiles: [book/references.bib]

sphinx:
  recursive_update: true
  config:
    # Jupyter Book's own list, less sphinx_thebe, which throws an error in the browser's console.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_proof
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
    autodoc_member_order: bysource
    autodoc_typehints: none  # the docstrings say in words what each argument takes
    copybutton_prompt_is_regexp: true  # copy an example without its prompts and its output
    copybutton_prompt_text: '>>> |\.\.\.(?: |$)'
    html_context: {default_mode: auto}  # the theme logs an error without one
    html_css_files: [book.css, playground/playground.css]
    html_js_files: [playground/playground.js]
    html_domain_indices: false
    html_static_path: [book/_static]
    html_theme_options: {navbar_persistent: []}  # or there are two search boxes
    html_use_index: false
    mathjax_path: mathjax/tex-svg-full.js  # a local copy, so that formulas are typeset offline
    myst_dmath_allow_digits: false
    myst_heading_anchors: 3
    napoleon_use_ivar: true  # a class's attributes are one list
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_render_markdown_format: myst
    toc_object_entries: false
