"""Score a model: python evaluate.py model=DIR/model data=text data.src=de data.tgt=cs data.test=PREFIX"""

import sys

from unmt.cli.main import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
