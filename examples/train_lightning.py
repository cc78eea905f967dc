"""Lightning with DDP on two devices. It saves the loader's state in its checkpoints by itself.

python examples/train_lightning.py photos run.ckpt
"""

import lightning
import torch
from classifier import arguments, make_loader, make_model
from lightning.pytorch.callbacks import ModelCheckpoint


class Classifier(lightning.LightningModule):
    def __init__(self, classes):
        super().__init__()
        self.model = make_model(classes)

    def training_step(self, batch):
        images, labels = batch
        loss = torch.nn.functional.cross_entropy(self.model(images), labels)
        self.log("loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters())


args = arguments(__doc__)
loader = make_loader(args, "cpu")  # Lightning moves each batch
path = args.checkpoint.with_suffix(".ckpt")
saver = ModelCheckpoint(path.parent, path.stem, every_n_train_steps=args.save_every, enable_version_counter=False)
trainer = lightning.Trainer(strategy="ddp", devices=2, max_epochs=args.epochs, callbacks=saver, logger=False)
trainer.fit(Classifier(loader.source.classes), loader, ckpt_path=path if path.exists() else None)
