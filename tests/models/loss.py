from unmt.models.seq2seq import decoder_loss, encode


def translation_loss(model, sources, src, targets, tgt, smoothing=0.0):
    return decoder_loss(model, *encode(model, sources, src), targets, tgt, smoothing)
