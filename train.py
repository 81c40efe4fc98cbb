"""Train a system: python train.py system=xlm_unmt data=multi30k data.src=de data.tgt=cs"""

import sys

from unmt.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
