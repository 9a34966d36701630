"""Made-up attachments, and mail that carries them."""

import base64
import io
import struct
import zipfile

LINK = "https://pay.example.net/now"


def attached(*files, label="application/octet-stream", text="See the file."):
    head = f"--b\nContent-Type: {label}; name=file\nContent-Transfer-Encoding: base64\n\n".encode()
    parts = b"".join(head + base64.encodebytes(file) for file in files)
    return f"Content-Type: multipart/mixed; boundary=b\n\n--b\n\n{text}\n".encode() + parts + b"--b--\n"


def pdf(pages=1, trailer=""):
    drawing = "BT /F 12 Tf 20 20 Td (overdue invoice) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{'3 0 R ' * pages}]>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        f"/Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI({LINK})>>>>]>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
    ]
    numbered = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{numbered}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def docx(padding=0, links=(LINK,)):
    runs = "<r><t>over</t></r><r><rPr><vanish/></rPr><t>filler</t></r><r><t>due invoice</t></r>"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", f"<document><p>{runs}</p></document>" + " " * padding)
        relations = "".join(f'<one TargetMode="External" Target="{link}"/>' for link in links)
        archive.writestr("word/_rels/document.xml.rels", f"<all>{relations}</all>")
    return file.getvalue()


def signed(content):
    """Return an S/MIME envelope around a MIME part. It has no signature, which is never checked."""
    from asn1crypto.cms import ContentInfo

    inside = {"content_type": "data", "content": content}
    data = {"version": "v1", "digest_algorithms": [], "encap_content_info": inside, "signer_infos": []}
    return ContentInfo({"content_type": "signed_data", "content": data}).dump()


def winmail(*attributes):
    """Return a winmail.dat of (level, id, value) attributes. A value may be a list of (tag, bytes) properties."""
    file = b"\x78\x9f\x3e\x22\1\0"
    for level, name, value in attributes:
        if isinstance(value, list):
            value = struct.pack("<I", len(value)) + b"".join(_property(*each) for each in value)
        file += struct.pack("<BHHI", level, name, 6, len(value)) + value + struct.pack("<H", sum(value) & 0xFFFF)
    return file


def _property(tag, value):
    sizes = struct.pack("<II", 1, len(value)) if tag & 0xFFFF in (0x0D, 0x1E, 0x1F, 0x102) else b""
    return struct.pack("<I", tag) + sizes + value + bytes(-len(value) % 4)
