"""How tracers and model providers spell messages, documents and token counts.

Only the standard library is used. Nothing is imported here, since the tracer loads only a part.
"""
