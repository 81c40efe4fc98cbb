"""The Translator interface, its implementations and the model folder that holds one."""
