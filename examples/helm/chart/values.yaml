greeting: Hello
audience: developers
deployedBy: helm
