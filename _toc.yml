format: jb-book
root: book/intro
parts:
  - caption: Start here
    chapters:
      - file: book/ledger
      - file: notebooks/13_class
      - file: book/course
  - caption: Why models learn in context
    chapters:
      - file: notebooks/01_framework
      - file: notebooks/02_bound
      - file: notebooks/03_language
      - file: notebooks/04_training
      - file: notebooks/05_in_context
      - file: notebooks/06_controls
      - file: notebooks/07_arithmetic
      - file: notebooks/08_pronouns
  - caption: What makes them extrapolate
    chapters:
      - file: notebooks/09_rationales
      - file: notebooks/10_verifying
  - caption: Running it yourself
    chapters:
      - file: notebooks/12_own_idea
      - file: notebooks/11_speed
      - file: book/colab
      - file: book/rerun
  - caption: Reference
    chapters:
      - file: book/departures
      - file: book/glossary
      - file: book/reference/index
        sections:
          - file: book/reference/records
          - file: book/reference/testbed
          - file: book/reference/theory
          - file: book/reference/calcutec
          - file: book/reference/verbalizers
          - file: book/reference/markup
          - file: book/reference/training
          - file: book/reference/inference
          - file: book/reference/building
          - file: book/reference/architecture
          - file: book/reference/settings
          - file: book/reference/api
      - file: book/bibliography
